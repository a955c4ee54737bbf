// The selector `markdown_table`: reads a Markdown table as a list of rows, each a map by column name.

/** @type {(line: string) => string[]} */
const cells = (line) =>
  line
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(/(?<!\\)\|/)
    .map((cell) => cell.trim().replaceAll("\\|", "|"));

/**
 * Whether a line is the one below a table's header, such as `|---|:-:|`.
 * @type {(line: string) => boolean}
 */
const isDelimiter = (line) => line.includes("|") && cells(line).every((cell) => /^:?-+:?$/.test(cell));

export const selectors = {
  /**
   * @param {number | null} position Which table, counted from 0.
   * @param {import("./ocarina.js").Value} subject
   * @returns {Record<string, string>[] | undefined}
   */
  markdown_table(position, subject) {
    const lines = subject.text.split("\n");
    const delimiterIndexes = lines.flatMap((line, index) => (index > 0 && isDelimiter(line) ? [index] : []));
    const delimiterIndex = delimiterIndexes[position ?? 0];
    if (delimiterIndex === undefined) return undefined;

    const columns = cells(lines[delimiterIndex - 1]);
    const end = lines.findIndex((line, index) => index > delimiterIndex && !line.includes("|"));
    const rows = lines.slice(delimiterIndex + 1, end < 0 ? undefined : end).map(cells);
    return rows.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index] ?? ""])));
  },
};
