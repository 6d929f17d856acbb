import { posix } from "node:path";
import { escapeRegExp, printable } from "./text.ts";

const MAX_PATH = 1024;
const WINDOWS_ROOT = /^(?:[a-z]:[\\/]|\\\\)/i;
const HOME_LAYOUT = /^(?:(?:\/[A-Z]:)?\/Users\/(?!Shared\b)[^/]+|\/home\/[^/]+|\/root)(?=\/|$)/;
const TEMPORARY =
  /^(?:(?:\/private)?\/(?:tmp|var\/tmp|var\/folders)|\/[A-Z]:\/(?:Windows|Users\/[^/]+\/AppData\/Local)\/Temp)(?:\/[^/]+|$)/i;
const DEVICE = /^\/(?:dev|proc|sys)(?:\/|$)/;

/**
 * The paths of one session, which may have been recorded on another machine or system.
 * Inside, a path is absolute with forward slashes, and `C:\x` is `/C:/x`.
 */
export class Paths {
  readonly root: string;
  private readonly home: string;
  private readonly localHome: string;
  private readonly onWindows: boolean;

  constructor(directory: string, localHome: string) {
    this.onWindows = WINDOWS_ROOT.test(directory);
    this.root = posix.resolve("/", this.slashed(directory));
    this.localHome = posix.resolve("/", this.slashed(localHome));
    const isLocal = this.localHome !== "/" && this.below(this.localHome, this.root) !== undefined;
    this.home = isLocal ? this.localHome : (HOME_LAYOUT.exec(this.root)?.[0] ?? this.localHome);
  }

  /** Undefined for a URL, and for a relative path when `from` is null: a directory that could not be told. */
  resolve(name: string, from: string | null = this.root): string | undefined {
    if (!name.trim() || name.length > MAX_PATH || /^[a-z][a-z\d+.-]+:\/\//i.test(name)) return undefined;
    const path = this.slashed(printable(name)).replace(/^~(?=\/|$)/, () => this.home);
    if (from === null && !path.startsWith("/")) return undefined;
    const absolute = posix.resolve(from ?? "/", path);
    const inProject = this.below(this.root, absolute);
    if (inProject !== undefined) return posix.join(this.root, inProject);
    const inHome = this.localHome === "/" ? undefined : this.below(this.localHome, absolute);
    return inHome === undefined ? absolute : posix.join(this.home, inHome);
  }

  /** A path as a tool is given it: perhaps as a `file:` URL. */
  resolveToolPath(path: string): string | undefined {
    return this.resolve(path.startsWith("file:///") ? unescapeUrl(path.slice("file://".length)) : path);
  }

  /** Relative inside the session's directory; otherwise absolute, with the home directory as `~`. */
  display(path: string): string {
    const relative = this.root === "/" ? undefined : this.below(this.root, path);
    if (relative === undefined) return this.displayAbsolute(path);
    return /^~(?:\/|$)/.test(relative) ? `./${relative}` : relative || ".";
  }

  /** Relative to the session's directory, from outside it too. */
  relative(path: string): string {
    return isInside(this.root, path) ? this.display(path) : posix.relative(this.root, path);
  }

  displayAbsolute(path: string): string {
    const inHome = this.home === "/" ? undefined : this.below(this.home, path);
    return inHome === undefined ? native(path) : posix.join("~", inHome);
  }

  /** Writes the home directory as `~` wherever it stands in free text. */
  hideHome(text: string): string {
    return [this.home, this.localHome].reduce((result, home) => {
      if (home === "/") return result;
      const spelled = escapeRegExp(native(home)).replaceAll("/", "[\\\\/]");
      return result.replace(new RegExp(`(?<![\\w.~-])${spelled}(?![\\w-]|\\.\\w)`, "g"), "~");
    }, text);
  }

  /** Devices, and temporary files that belong neither to the project nor to the home directory. */
  isScratch(path: string): boolean {
    if (this.root !== "/" && this.below(this.root, path) !== undefined) return false;
    const temporary = TEMPORARY.exec(path)?.[0];
    if (temporary === undefined) return DEVICE.test(path);
    return ![this.root, this.home].some((kept) => TEMPORARY.exec(kept)?.[0] === temporary);
  }

  isTemporaryRoot(path: string): boolean {
    return TEMPORARY.test(path) && !TEMPORARY.test(posix.dirname(path));
  }

  private slashed(name: string): string {
    if (!this.onWindows && !WINDOWS_ROOT.test(name)) return name;
    return name
      .replaceAll("\\", "/")
      .replace(/^\/\/\?\/(?=[a-z]:)/i, "")
      .replace(/^\/\//, "/UNC:/")
      .replace(
        /^(?:\/?([a-z]):|(?:\/mnt|\/cygdrive)?\/([a-z]))(?=\/|$)/i,
        (_root, drive?: string, mount?: string) => `/${(drive ?? mount)?.toUpperCase()}:`,
      );
  }

  private below(folder: string, path: string): string | undefined {
    const [outer, inner] = this.onWindows ? [folder.toLowerCase(), path.toLowerCase()] : [folder, path];
    if (inner === outer) return "";
    return inner.startsWith(`${outer}/`) ? path.slice(folder.length + 1) : undefined;
  }
}

/** Strictly inside. Both are absolute, in the spelling that `Paths` gives them. */
export function isInside(folder: string, path: string): boolean {
  return path.startsWith(folder === "/" ? folder : `${folder}/`) && path !== folder;
}

/** As the session's own system spells it, but with forward slashes. */
export function native(path: string): string {
  return path.replace(/^\/UNC:/, "/").replace(/^\/(?=[A-Z]:)/, "");
}

function unescapeUrl(path: string): string {
  return new URLSearchParams(`p=${path.replace(/[+&]/g, encodeURIComponent)}`).get("p") ?? path;
}
