// What Claude Code loads.
export function register(): void {}
