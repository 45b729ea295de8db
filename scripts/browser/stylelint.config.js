export default {
  extends: "stylelint-config-recommended",
  // The sheet is ordered by the part of a page, and this rule would mix the parts.
  rules: { "no-descending-specificity": null },
};
