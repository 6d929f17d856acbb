import { buildForPi } from "../../scripts/build-pi.js";

/** Real Pi then runs the bundle, as it does for users. */
export async function setup(): Promise<void> {
  await buildForPi();
}
