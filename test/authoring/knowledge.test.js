import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { formatLessonsSection, insertLesson, parseLessons, renderLesson } from "../../src/authoring/lessons.js";
import { parseCatalog } from "../../src/authoring/tools/catalog.js";
import { loadTools, refreshCatalog } from "../../src/authoring/tools/refresh.js";
import { formatToolsSection, selectTools } from "../../src/authoring/tools/select.js";
import { createScratchRepository } from "../support/environment.js";

const createTool = (id, overrides) => ({
  id,
  name: id,
  purpose: "It is for the project.",
  use_when: "When it is.",
  how_to_invoke: `run ${id}`,
  ...overrides,
});
const createCatalog = (tools) => parseCatalog(stringify({ version: 1, tools })).tools;
const getIds = (tools) => tools.map(({ id }) => id);

describe("picking tools", () => {
  const tools = createCatalog({
    clis: [createTool("git"), createTool("psql")],
    mcps: [createTool("playwright")],
    scripts: [
      createTool("db-reset", { tags: ["database"], requires: ["psql"] }),
      createTool("i18n", { purpose: "翻译界面文本" }),
    ],
    agents: [createTool("curator", { tags: "design, tokens" })],
  });

  test.each([
    ["Rename the variable for the project", {}, ["git"]],
    ["Add a DATABASE index", {}, ["db-reset", "git", "psql"]],
    ["Tidy the databases", {}, ["git"]],
    ["Centre the modal in App.tsx", {}, ["curator", "git"]],
    ["Rename it", { test: true }, ["playwright", "git"]],
    ["请翻译首页", {}, ["i18n", "git"]],
  ])("%s %j", (task, options, expected) => {
    expect(getIds(selectTools(tools, task, options))).toEqual(expected);
  });

  test("follows `requires` to the end, in any letter case and through a cycle", () => {
    const clis = [
      createTool("psql", { requires: ["tunnel"] }),
      createTool("Tunnel", { requires: ["PSQL"] }),
      createTool("curl"),
    ];
    const chain = createCatalog({ scripts: [createTool("reset", { requires: ["Psql"] })], clis });
    expect(getIds(selectTools(chain, "Reset it"))).toEqual(["reset", "psql", "Tunnel"]);
  });

  test("takes ten at most: those of a rule, then the best matches", () => {
    const many = Array.from({ length: 30 }, (_item, index) => createTool(`s${index}`, { purpose: "Handles email." }));
    const picked = getIds(
      selectTools(
        createCatalog({ skills: [...many, createTool("invoice")], clis: [createTool("git")] }),
        "Email the invoice",
      ),
    );
    expect(picked).toHaveLength(10);
    expect(picked).toEqual(expect.arrayContaining(["git", "invoice"]));
  });

  test("the block groups by kind, and is left out when nothing matches", () => {
    expect(formatToolsSection(selectTools(tools, "database")).match(/^#.*/gm)).toEqual([
      "## Available Tools",
      "### scripts",
      "### clis",
    ]);
    expect(formatToolsSection(selectTools(createCatalog({ clis: [createTool("psql")] }), "Write a poem"))).toBe("");
  });
});

describe("the catalog", () => {
  test.each([
    ["tools:\n  clis:\n    - id: [a\n", /tools.yaml:4 {2}The YAML is broken/],
    ["tools:\n  clis:\n    - id: a\n      name: a\n", /tools.yaml:3 {2}tools.clis.0.purpose: is missing/],
    ["version: 1\ntools:\n  programs: []\n", /tools.yaml:3 .*programs/],
    [`version: 1\ntools: ${"[".repeat(60)}`, /tools.yaml:2 .*limit of 50 levels/],
    ["clis: []\n", /tools.yaml:1 {2}tools/],
  ])("names the line and cause in %j", (text, message) => {
    expect(() => parseCatalog(text)).toThrow(message);
  });

  test("orch tools names a required ID that no entry has", async () => {
    const tools = { scripts: [createTool("reset", { requires: ["git", "pqsl"] })] };
    const repo = createScratchRepository({ "ai-docs/tools.yaml": stringify({ tools }) });
    expect((await repo.orch("tools")).stdout.match(/^\?.*/gm)).toEqual([
      "?  scripts  reset  It requires pqsl, and no entry has that id.",
    ]);
  });

  test("a refresh adds what is new, keeps manual entries, and copies no server's settings", () => {
    const own = stringify({
      tools: {
        scripts: [createTool("reset", { path: "scripts/reset.sh" }), createTool("old", { path: "scripts/old.sh" })],
      },
    });
    const repo = createScratchRepository({
      "ai-docs/tools.yaml": `# Ours.\n${own}`,
      "scripts/reset.sh": "",
      "package.json": '{ "scripts": { "db:seed": "x" } }',
      ".claude/skills/mail/SKILL.md": "---\r\nname: mail\r\ndescription: Sends email.\r\n---\r\n",
      ".mcp.json": '{ "mcpServers": { "db": { "command": "db-server", "env": { "KEY": "hunter2" } } } }',
    });
    const { text, added, stale } = refreshCatalog(repo.root);
    expect([getIds(added), getIds(stale)]).toEqual([["mail", "db-seed", "db", "git"], ["old"]]);
    expect(text.startsWith(`# Ours.\n${own}`)).toBe(true);
    expect(text).not.toMatch(/hunter2|db-server/);
    repo.write({ "ai-docs/tools.yaml": text });
    expect(loadTools(repo.root)[0]).toMatchObject({ kind: "skills", purpose: "Sends email." });
    expect(getIds(loadTools(repo.root))).not.toContain("old");
    expect(refreshCatalog(repo.root)).toMatchObject({ text, added: [] });
    expect(refreshCatalog(repo.root, { prune: true }).text).not.toContain("old.sh");
  });
});

describe("lessons", () => {
  const legend = "# Lessons Learned\n\n## Format\n\n- **Tags:** such as time\n\n## Lessons\n\n<!-- Add below -->\n";
  const clock = renderLesson({
    title: "Real clock",
    date: "2026-11-02",
    mistake: "It failed at midnight.",
    avoid: "Pass it in.",
    tags: ["time"],
  });
  const sql = renderLesson({ date: "2026-11-03", mistake: "A migration locked the table.\n## Oops" });

  test("an entry goes at the end of the Lessons section, with the file's line endings", () => {
    const crlf = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
    expect(insertLesson(crlf(`${legend}\n## Links\n`), clock)).toBe(crlf(`${legend}\n${clock}\n\n## Links\n`));
  });

  test("a heading in code or in a comment starts no lesson", () => {
    const text = `${legend}<!--\n### Example\n- a\n-->\n### Quote \`$HOME\`\n\`\`\`sh\n## not a heading\n\`\`\`\n`;
    expect(parseLessons(text)).toEqual([{ title: "Quote `$HOME`", body: "```sh\n## not a heading\n```" }]);
  });

  test("a brief gets the related ones, and never the legend", () => {
    const lessons = parseLessons(insertLesson(insertLesson(legend, clock), sql));
    expect(lessons).toHaveLength(2);
    expect(formatLessonsSection(lessons, "Show the local time")).toBe(`## Lessons\n\n${clock}`);
    expect(formatLessonsSection(lessons, "Write a migration")).toBe(`## Lessons\n\n${sql}`);
    expect(formatLessonsSection(lessons, "Show the date of what went wrong")).toBe("");
  });
});
