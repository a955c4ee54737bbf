export const assertions = {
  /**
   * @param {number} limit
   * @param {import("./ocarina.js").Value} subject
   * @returns {import("./ocarina.js").Verdict}
   */
  __WORD__(limit, subject) {
    const words = (subject.text.match(/\S+/g) ?? []).length;
    return { passed: words <= limit, expected: `at most ${limit} words`, actual: `${words}` };
  },
};
