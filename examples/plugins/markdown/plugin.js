/** @type {(line: string) => string[]} */
const cells = (line) =>
  line
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(/(?<!\\)\|/)
    .map((cell) => cell.trim().replaceAll("\\|", "|"));

/** @type {(line: string) => boolean} */
const isRule = (line) => line.includes("|") && cells(line).every((cell) => /^:?-+:?$/.test(cell));

export const selectors = {
  /**
   * @param {number | null} position
   * @param {import("./ocarina.js").Value} subject
   * @returns {Record<string, string>[] | undefined}
   */
  markdown_table(position, subject) {
    const lines = subject.text.split("\n");
    const rules = lines.flatMap((line, at) => (at > 0 && isRule(line) ? [at] : []));
    const rule = rules[position ?? 0];
    if (rule === undefined) return undefined;

    const columns = cells(lines[rule - 1]);
    const end = lines.findIndex((line, at) => at > rule && !line.includes("|"));
    const rows = lines.slice(rule + 1, end < 0 ? undefined : end).map(cells);
    return rows.map((row) => Object.fromEntries(columns.map((column, at) => [column, row[at] ?? ""])));
  },
};
