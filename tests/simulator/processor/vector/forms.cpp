#include "vector/forms.h"

#include <stdexcept>

namespace simulator {

Form& Forms::like(std::string_view original, std::string_view names, uint16_t traits) {
  const Form* found = find(filled(original));
  if (found == nullptr) {
    throw std::logic_error("no row for " + filled(original));
  }
  Form form = *found;
  form.traits |= traits;
  return add(names, form);
}

const Form* findForm(std::string_view name) {
  static const Forms kForms = [] {
    Forms forms;
    for (const auto add :
         {addIntegerForms, addBitForms, addFloatForms, addComparisonForms, addConversionForms,
          addApproximateForms, addDivisionForms, addDotForms}) {
      add(forms);
    }
    return forms;
  }();
  return kForms.find(name);
}

}  // namespace simulator
