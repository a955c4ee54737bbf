export const selectors = {
  /**
   * @param {number} position
   * @param {import("./ocarina.js").Value} subject
   * @returns {string | undefined} Undefined means that nothing matched.
   */
  __WORD__(position, subject) {
    return subject.text.match(/\S+/g)?.[position];
  },
};
