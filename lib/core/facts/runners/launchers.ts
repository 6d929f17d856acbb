interface Launcher {
  /** Its own first words. */
  pattern: RegExp;
  /** Operands before the command: an image, a host, a duration. */
  skips?: number;
  /** The command follows this option, whatever stands before it. */
  after?: RegExp;
  /** What follows is a shell script, not a program with its arguments. */
  takesScript?: true;
  /** With this option it returns before the command ends. */
  detaches?: RegExp;
}

/** Programs that start another. The first row that matches counts. */
const LAUNCHERS: Launcher[] = [
  {
    pattern: /^(?:npx|pnpx|bunx|uvx|(?:npm|pnpm|yarn|bun|bundle|composer|rbenv|pyenv|asdf|opam|stack) (?:exec|dlx|x)) /,
  },
  { pattern: /^(?:uv(?: tool)?|poetry|pipenv|pipx|pdm|hatch|rye|pixi|conda|(?:micro)?mamba|devbox|volta|bun) run / },
  { pattern: /^coverage[\d.]* run |^(?:python[\d.]*|pypy3?|py) /, after: /^-m$/ },
  { pattern: /^(?:nix-shell|nix shell(?= .*--run )) /, after: /^--(?:run|command)$/, takesScript: true },
  { pattern: /^nix (?:develop|shell) /, after: /^(?:-c|--command)$/ },
  { pattern: /^(?:ba|z|da)?sh /, after: /^-\w*c$/, takesScript: true },
  {
    pattern: /^(?:(?:kubectl|oc)(?= .*\bexec )|mise (?:exec|x)|(?:doppler|op|dotenvx|infisical) run|guix shell) /,
    after: /^--$/,
  },
  {
    pattern:
      /^(?:docker|podman|nerdctl)(?:-compose)?(?: (?:compose|container|-\S+(?: (?!run |exec )[^-\s]\S*)?)){0,12} (?:exec|run) /,
    skips: 1,
    detaches: /^(?:-[it]*d[it]*|--detach)$/,
  },
  { pattern: /^ssh /, skips: 1, takesScript: true, detaches: /^-\w*f$/ },
  { pattern: /^(?:g?timeout|direnv exec|rustup run|flock|taskset) /, skips: 1 },
  { pattern: /^(?:sudo|env|exec|time|nice|stdbuf|unbuffer|xargs|caffeinate|valgrind|devcontainer exec|corepack|rtk) / },
  { pattern: /^(?:cross-env|dotenv|env-cmd|xvfb-run|c8|nyc|pnpm|yarn|php|uv|poetry) |^run / },
];

/** Any other option is taken to have a value. */
const SWITCH =
  /^(?:-[itdTyqsaBuO]+|--(?:no-.*|all-.*|rm|interactive|tty|detach|init|privileged|build|service-ports|use-aliases|remove-orphans|read-only|quiet(?:-pull)?|foreground|preserve-status))$/;
/** In the container tools these two have one after all. */
const USER_OR_SIGNAL = /^(?:docker|podman|nerdctl|sudo)\b.*-u$|timeout .*-s$|^ssh .*-i$/;
/** Their values are often the names of checks. */
const NAMES_A_PACKAGE =
  /^(?:-[pnw]|-F|--(?:with.*|package|from|spec|(?:only-)?group|extra|name|filter|env|workspace))$/;

export interface Launch {
  /** The words that stand between the launcher and the command. */
  settings: string[];
  inner: string[];
  takesScript: boolean;
  isDetached: boolean;
}

/** `startsCheck` tells an option's value from the command where the option is not known. */
export function launchOf(words: string[], startsCheck: (words: string[]) => boolean): Launch | undefined {
  const line = words.map((word) => word.replace(/\s/g, "_")).join(" ");
  const launcher = LAUNCHERS.find(({ pattern }) => pattern.test(line));
  if (!launcher) return undefined;
  const own = (launcher.pattern.exec(line)?.[0] ?? "").split(" ").length - 1;
  const start = launcher.after
    ? words.findIndex((word) => launcher.after?.test(word)) + 1
    : startOfCommand(words, own, launcher.skips ?? 0, startsCheck);
  if (start < own || start >= words.length) return undefined;
  const settings = words.slice(launcher.skips ? 1 : own, launcher.after ? start - 1 : start);
  return {
    settings: /timeout$/.test(words[0] ?? "") ? [] : settings,
    inner: words.slice(start),
    takesScript: launcher.takesScript ?? false,
    isDetached: settings.some((word) => launcher.detaches?.test(word)),
  };
}

function startOfCommand(
  words: string[],
  from: number,
  skips: number,
  startsCheck: (words: string[]) => boolean,
): number {
  let left = skips;
  for (let at = from; at < words.length; at++) {
    const word = words[at] ?? "";
    if (word === "--" || /^(?:-\S*=|\w+=\S*$)/.test(word)) continue;
    if (!word.startsWith("-") && left-- === 0) return at;
    if (word.startsWith("-") && hasValue(words, at, left === 0 ? startsCheck : () => false)) at++;
  }
  return words.length;
}

function hasValue(words: string[], at: number, startsCheck: (words: string[]) => boolean): boolean {
  const [option = "", next = "-"] = words.slice(at, at + 2);
  if (next.startsWith("-")) return false;
  if (NAMES_A_PACKAGE.test(option) || USER_OR_SIGNAL.test(`${words[0]} ${option}`)) return true;
  return !SWITCH.test(option) && !/^-\w\W/.test(option) && !startsCheck(words.slice(at + 1));
}
