export const assertions = {
  /**
   * @param {number} most
   * @param {import("./ocarina.js").Value} subject
   * @returns {import("./ocarina.js").Verdict}
   */
  __WORD__(most, subject) {
    const words = (subject.text.match(/\S+/g) ?? []).length;
    return { passed: words <= most, expected: `at most ${most} words`, actual: `${words}` };
  },
};
