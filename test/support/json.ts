// biome-ignore lint/suspicious/noExplicitAny: tests look into Pi's records freely
export type Json = any;
