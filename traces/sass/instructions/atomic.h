// The modifiers of atomics, which bulk reductions have too.
#pragma once

#include "traces/sass/translator.h"

namespace warpsim::sass {

struct AtomicForm {
  Text operation, type;
  unsigned registers = 1;  // of a vector

  [[nodiscard]] bool is_wide() const { return type.ends_with("64"); }
  [[nodiscard]] bool is_floating() const { return type.find('f') != Text::npos; }
  [[nodiscard]] Text modifiers() const;  // ".add.v2.f32"
};

AtomicForm take_atomic_form(Translator& t);

}  // namespace warpsim::sass
