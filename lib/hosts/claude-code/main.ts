// The plugin's Node process.
export async function main(): Promise<number> {
  return 0;
}
