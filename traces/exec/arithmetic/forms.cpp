#include "traces/exec/arithmetic/forms.h"

#include <fmt/format.h>

#include <algorithm>

namespace warpsim::exec {

void expect_operands(const Decoder& decoder, std::size_t count) {
  if (decoder.operand_count() != count) decoder.refuse(fmt::format("it takes {} operands", count));
}

unsigned take_required(Decoder& decoder, std::initializer_list<std::string_view> modifiers) {
  const std::optional<unsigned> index = decoder.take_one_of(modifiers);
  if (!index) decoder.refuse(fmt::format("it needs one of .{}", fmt::join(modifiers, " .")));
  return *index;
}

Operation bind(Decoder& decoder, Handler handler, std::initializer_list<Type> types, u32 mode) {
  expect_operands(decoder, types.size());
  Operation op{.handler = handler, .mode = mode};
  for (std::size_t index = 1; index < types.size(); ++index)
    op.slots[index] = decoder.source(index, types.begin()[index]);
  op.slots[0] = decoder.result(0, *types.begin());
  return op;
}

Operation bind_alike(Decoder& decoder, Handler handler, unsigned sources, u32 mode) {
  const Type type = decoder.type();
  if (sources == 1) return bind(decoder, handler, {type, type}, mode);
  if (sources == 2) return bind(decoder, handler, {type, type, type}, mode);
  return bind(decoder, handler, {type, type, type, type}, mode);
}

void refuse_type(const Decoder& decoder, Type type) {
  decoder.refuse(fmt::format("this form has no type .{}", ptx::name_of(type)));
}

Type type_among(const Decoder& decoder, std::initializer_list<Type> types, std::size_t index) {
  const Type type = decoder.type(index);
  if (std::ranges::find(types, type) == types.end()) refuse_type(decoder, type);
  return type;
}

u32 take_rounding(Decoder& decoder) { return decoder.take_one_of({"rn", "rz", "rm", "rp"}).value_or(0); }

u32 take_float_flags(Decoder& decoder, u32 allowed) {
  const auto flag = [&](u32 bit, std::string_view modifier) {
    return (allowed & bit) != 0 && decoder.take(modifier) ? bit : 0;
  };
  return flag(kFlush, "ftz") | flag(kSaturate, "sat") | flag(kRelu, "relu") | flag(kFinite, "satfinite");
}

}  // namespace warpsim::exec
