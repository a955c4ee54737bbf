export const steps = {
  /**
   * @param {string} name
   * @returns {string}
   */
  __WORD__(name) {
    if (!name) throw new Error("there is nobody to greet");
    return `Hello, ${name}!`;
  },
};
