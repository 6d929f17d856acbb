import { describe, expect, it } from "vitest";
import { doneLine } from "../../lib/core/document/sections/already-done.ts";
import { doneActions } from "../../lib/core/facts/done.ts";
import { observed } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";

function done(builder) {
  const { steps, workspace } = observed(builder);
  return doneActions(steps, workspace);
}
const effects = (builder) => done(builder).map(({ effect, unsure }) => (unsure ? `${effect}?` : effect));
const lines = (builder) => done(builder).map((action) => doneLine(action, (text) => text));
const tool = (name, input = {}, extra = {}) => record().call(name, "", [], { input, ...extra });
const SENT = "To github.com:acme/app.git\n   0123abc..1a2b3c4  main -> main";
const REJECTED = " ! [rejected]        main -> main (fetch first)\nerror: failed to push some refs";

describe("commands that take effect outside the working tree", () => {
  it.each([
    ["npm publish --access public", "published a package"],
    ["pnpm -r --filter web publish", "published a package"],
    ["uv run python -m twine upload dist/*", "published a package"],
    ["git push origin v1.2.0", "pushed tags"],
    ["git -C api push --force-with-lease", "force-pushed"],
    ["git push origin --delete old", "deleted a remote branch or tag"],
    ["gh pr merge 7 --squash", "merged a pull request"],
    ["gh pr merge 7 --auto", "set a pull request to merge"],
    ["gh -R acme/app issue comment 3 --body 'try --dry-run first'", "posted a comment"],
    ["gh release create v1 --notes x", "created a release"],
    ["gh api repos/acme/app/issues/3/comments -f body=hi", "sent an HTTP write"],
    ["docker buildx build --push -t acme/app .", "pushed an image"],
    ["npx -y vercel@latest --prod", "deployed"],
    ["gcloud run deploy api --region eu", "deployed"],
    ["terraform -chdir=infra apply -auto-approve", "changed infrastructure"],
    ["kubectl -n prod rollout restart deploy/api", "changed a cluster"],
    ["cat k8s.yaml | kubectl apply -f -", "changed a cluster"],
    ["aws --profile prod s3 sync dist s3://site --delete", "uploaded files"],
    ["aws sqs send-message --queue-url x", "changed a cloud resource"],
    ["rsync -avz dist/ web:/srv/app", "uploaded files"],
    ["docker compose exec -T web python manage.py migrate", "migrated a database"],
    ["RAILS_ENV=production bundle exec rails db:migrate", "migrated a database"],
    ["psql $DB -c 'UPDATE users SET plan = 2'", "changed a database"],
    ["psql $DB <<EOF\nALTER TABLE a ADD b int;\nEOF", "changed a database"],
    ["psql $DB < migrations/004.sql", "changed a database"],
    ["curl -sS -X POST https://hooks.example.com/x -d '{}'", "sent an HTTP write"],
    ["echo hi | mail -s Done ana@example.com", "sent a message"],
    ["ssh prod 'cd app && sudo systemctl restart api'", "changed a server"],
    ["ssh prod <<EOF\ncd app\nnpx prisma migrate deploy\nEOF", "migrated a database"],
    ["npm run deploy:prod", "executed a deploy script"],
    ["yarn db:migrate", "executed a migration script"],
    ["make build release", "executed a release script"],
    ["./scripts/deploy.sh staging", "executed a deploy script"],
    ["bin/deploy", "executed a deploy script"],
    ["node scripts/send-invoices.js", "executed a script that sends"],
  ])("%s", (script, effect) => {
    expect(effects(record().bash(script))).toEqual([effect]);
    expect(effects(record().bash(script, "", 1))).toEqual([]);
    expect(effects(record().bash(script, "", { kind: "blocked" }))).toEqual([]);
    expect(effects(record().bash(script, "", { kind: "unanswered" }))).toEqual([`${effect}?`]);
  });

  it.each([
    "npm publish --dry-run",
    "DRY_RUN=1 ./deploy.sh",
    "npm run release -- --dry-run",
    "git push -n",
    "make -n deploy",
    "rsync -avn dist/ web:/srv",
    "rsync -av web:/srv/ dist",
    "kubectl apply --dry-run=client -f a.yaml",
    "kubectl rollout status deploy/api",
    "terraform plan",
    "ansible-playbook site.yml --check",
    "aws s3 cp s3://site/a .",
    "aws ec2 describe-instances",
    "gcloud config set project x",
    "gh pr view 7",
    "gh pr merge --help",
    "gh api repos/a/b/issues -X GET -f state=open",
    "gh api graphql -f query='{ viewer { login } }'",
    "curl -X POST http://localhost:3000/orders -d '{}'",
    'API=http://127.0.0.1:8080; curl -d x "$API/orders"',
    "curl -fsSL https://example.com/install.sh",
    "curl -G https://example.com -d q=1",
    "psql -c 'select 1'",
    "psql -c 'BEGIN; DELETE FROM a; ROLLBACK'",
    "alembic upgrade head --sql",
    "rails db:migrate:status",
    "npm run build:release",
    "npm run migrate status",
    "npm install release-it",
    "cargo build --release",
    "node --test deploy.js",
    "bash -n deploy.sh",
    "cat scripts/deploy.sh; echo npm publish; grep -r 'git push' .",
    "git commit -m 'npm publish'",
    "systemctl restart api; rm -r build",
    "ssh prod 'systemctl status api'",
    "cd /tmp/try && git push",
  ])("not %s", (script) => expect(effects(record().bash(script))).toEqual([]));

  it.each([
    ["npm test && npm publish", "Tests: 1 failed, 2 passed", 1, []],
    ["npm test && npm publish && git push", "Tests: 1 failed, 2 passed", 1, []],
    ["npm publish && git push", `+ app@1.0.1\n${REJECTED}`, 1, ["published a package"]],
    ["git push && npm publish", `${SENT}\nnpm error code E403`, 1, ["pushed"]],
    ["git push && npm publish", REJECTED, 1, []],
    ["./deploy.sh && curl -f https://a.example", "curl: (22) 503", 22, ["executed a deploy script"]],
    ["./deploy.sh && ./smoke", "no", 1, ["executed a deploy script?"]],
    ["npm publish 2>&1 | tail -3", "+ app@1.0.1", 0, ["published a package"]],
    ["npm publish 2>&1 | tail -3", "npm error code E403", 0, []],
    ["fly deploy | tail -1", "", 0, ["deployed?"]],
    ["fly deploy 2>&1 | tail -1", "Error: unauthorized", 0, []],
    ['fly deploy; echo "exit: $?"', "exit: 0", 0, ["deployed"]],
    ["fly deploy || echo FAILED", "FAILED", 0, []],
    ["fly deploy", "", 124, ["deployed?"]],
    ["ssh prod './deploy.sh; uptime'", "", 0, ["executed a deploy script?"]],
    ["git push", "Everything up-to-date", 0, []],
    ["git push && git push --tags", "Everything up-to-date\n * [new tag]   v1 -> v1", 0, ["pushed tags"]],
    ["npm publish --dry-run; npm publish | tail", "+ app@1.0.1\nnpm error code E403", 0, []],
    ["psql $DB -f fix.sql", "UPDATE 12", 0, ["changed a database"]],
    ["psql $DB -f report.sql", "(12 rows)", 0, []],
    ["./deploy.sh", "[dry run] would upload 3 files", 0, []],
    ["gh pr merge 7 -d", "failed to delete local branch tax", 1, ["merged a pull request"]],
    ["gh pr create -f", "a pull request already exists:\nhttps://github.com/a/b/pull/7", 1, []],
    ["curl -d x https://a.example/orders", '{"error":"unauthorized"}', 0, []],
  ])("judges %s printing %j", (script, output, status, expected) => {
    expect(effects(record().bash(script, output, status))).toEqual(expected);
  });

  it("lists each version, the last push of a branch, and no doubt that was settled", () => {
    const builder = record()
      .bash("npm publish", "", { kind: "interrupted" })
      .bash("npm publish", "+ app@1.0.1")
      .bash("git push -u origin main", SENT)
      .bash("npm publish", "+ app@1.0.2", 0, { by: "user" })
      .bash("git push", SENT.replace("1a2b3c4", "2222222"))
      .bash("cd web && vercel --prod | tail -1", "https://web.example.app", 0, { by: "subagent" });
    expect(lines(builder)).toEqual([
      "Published a package: `npm publish` → `+ app@1.0.1`",
      "Published a package (by the user): `npm publish` → `+ app@1.0.2`",
      "Pushed: `git push` → `0123abc..2222222 main -> main`",
      "Unsure, may have deployed (by a sub-agent): `cd web && vercel --prod` → `https://web.example.app` (its exit status is hidden; check before repeating it)",
    ]);
  });
});

describe("tools that take effect outside the working tree", () => {
  it.each([
    ["mcp__slack__slack_post_message", { channel: "#dev" }, "posted"],
    ["send_message", { to: "#dev" }, "sent"],
    ["notify_team", {}, "notified"],
    ["chat_postMessage", {}, "posted"],
    ["send_message", { channel: "#dev" }, "sent"],
    ["mcp__github__merge_pull_request", {}, "merged"],
    ["mcp__github__add_issue_comment", {}, "added"],
    ["mcp__asana__create_task", {}, "created"],
    ["mcp__supabase__apply_migration", {}, "applied"],
    ["github", { action: "create_issue" }, "created"],
    ["mcp", { tool: "gmail_send_email", args: '{"to":"a@example.com"}' }, "sent"],
  ])("%s", (name, input, verb) => {
    expect(effects(tool(name, input))).toEqual([`${verb} with a tool`]);
    expect(effects(tool(name, input, { result: { kind: "unanswered" } }))).toEqual([`${verb} with a tool?`]);
    expect(effects(tool(name, input, { result: { kind: "failed" } }))).toEqual([]);
    expect(effects(tool(name, input, { output: '{"ok":false}' }))).toEqual([]);
  });

  it.each([
    ["mcp__github__get_release", {}],
    ["mcp__vercel__deploy_status", {}],
    ["mcp__playwright__browser_file_upload", {}],
    ["mcp__supabase__execute_sql", { query: "select 1" }],
    ["mcp__fly__deploy", { dryRun: true }],
    ["SendMessage", { to: "researcher" }],
    ["TaskUpdate", {}],
    ["TeamCreate", {}],
    ["send_input", {}],
    ["update_goal", {}],
  ])("not %s", (name, input) => expect(effects(tool(name, input))).toEqual([]));

  it("names what it acted on, and cleans that before cutting it", () => {
    const input = { text: `${"word ".repeat(22)}SECRET-0123456789-abcdefghijklmnop`, channel: "#dev" };
    const [action] = done(tool("slack_post", input, { output: '{"url":"https://chat.example/p1"}' }));
    expect(doneLine(action, (text) => text.replace("SECRET-0123456789-abcdefghijklmnop", "x"))).toBe(
      `Posted with a tool: \`slack_post channel: #dev, text: ${"word ".repeat(22)}x\` → \`https://chat.example/p1\``,
    );
  });
});
