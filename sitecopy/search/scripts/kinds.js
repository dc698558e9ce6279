// Tells a site's search box from other forms, as sitecopy/search/forms.py does.

const { rules } = settings;
const SEARCH_NAME = new RegExp(rules.name, "i");

// A field called "action" or "id" hides the form's own property, and the offline runtime replaces
// these methods with ones that show a script what it wrote.
const { getAttribute, querySelectorAll } = Element.prototype;
const attribute = (element, name) => (element ? getAttribute.call(element, name) : null);
const within = (form, selector) => [...querySelectorAll.call(form, selector)];

/** The field that takes the words, if the form is a search box. */
function searchField(form) {
  const [field, ...others] = within(form, rules.typed);
  if (!field || others.length || within(form, rules.personal).length) return null;
  if (field.type === "search" || field.closest(rules.marked)) return field;
  const labels = [field.name, field.id, attribute(form, "id"), attribute(form, "class")];
  return labels.some((label) => SEARCH_NAME.test(label ?? "")) ? field : null;
}
