#include "traces/sass/instructions/accesses.h"

namespace warpsim::sass {
namespace {

// The sum of the address's registers; "" if it has none.
Text wide_base(Translator& t, const Operand& address) {
  Text sum;
  for (Operand term : address.terms) {
    Text value;
    if (term.take("U32")) {
      value = t.wide_temporary();
      t.emit("cvt.u64.u32 {}, {}", value, t.word(term));
    } else {
      term.take("64");
      value = t.wide(term);
    }
    if (!sum.empty()) {
      const Text both = t.wide_temporary();
      t.emit("add.s64 {}, {}, {}", both, sum, std::exchange(value, both));
    }
    sum = value;
  }
  return sum;
}

Text narrow_base(Translator& t, const Operand& address) {
  Text sum;
  // Only the first term can be scaled, and taking it last lets one instruction scale and add.
  for (std::size_t term = address.terms.size(); term-- > 0;) {
    Operand reg = address.terms[term];
    const std::string_view scale = reg.take("X4") ? "4" : reg.take("X8") ? "8" : reg.take("X16") ? "16" : "1";
    const Text value = t.word(reg);
    sum = scale == "1" && sum.empty() ? value : t.compute("mad.lo.s32", {value, scale, sum.empty() ? "0" : sum});
  }
  return sum;
}

}  // namespace

std::string_view space_named_by(std::string_view letter) {
  return letter == "G" ? "global" : letter == "S" ? "shared" : letter == "L" ? "local" : "";
}

Text space_modifier(std::string_view space) { return space.empty() ? "" : fmt::format(".{}", space); }

Text address_of(Translator& t, const Operand& address, std::string_view space) {
  if (!address.suffixes.empty()) throw Untranslatable("this form of address is not supported");
  const Text base = space.empty() || space == "global" ? wide_base(t, address) : narrow_base(t, address);
  return base.empty() ? fmt::format("[{}]", address.value) : fmt::format("[{}+{}]", base, address.value);
}

Text wide_address_value(Translator& t, const Operand& address) {
  Text base = wide_base(t, address);
  if (!base.empty() && address.value == 0) return base;
  Text value = t.wide_temporary();
  t.emit("add.s64 {}, {}, {}", value, base.empty() ? "0" : base, address.value);
  return value;
}

Text AccessSize::modifiers() const { return registers == 1 ? "." + type : fmt::format(".v{}.{}", registers, type); }

AccessSize take_size(Translator& t) {
  const Text size = t.take_one_of({"U8", "S8", "U16", "S16", "32", "64", "128"}, "32");
  return size == "32"    ? AccessSize{"b32"}
         : size == "64"  ? AccessSize{"b32", 2}
         : size == "128" ? AccessSize{"b32", 4}
                         : AccessSize{size};
}

// A policy's upper word has its kind and, in sixteenths less one, the share of lines that it applies to.
CacheHint policy_in(const Translator& t, const Operand& descriptor) {
  constexpr std::uint32_t kEvictFirst = 0x12, kEvictLast = 0x14;
  const std::uint32_t upper = t.scope().surroundings.uniform_value(descriptor.number + 1, t.instruction()).value_or(0);
  if (upper >> 24 != kEvictFirst && upper >> 24 != kEvictLast) return {};
  return {.l2 = upper >> 24 == kEvictFirst ? Eviction::first : Eviction::last,
          .exempt_eighths = (15 - (upper >> 20 & 15)) / 2};
}

Ordering take_ordering(Translator& t, const Operand& address) {
  Ordering ordering{.hint = address.name.empty() ? CacheHint{} : policy_in(t, address)};
  ordering.read_only = t.take("CONSTANT");
  const bool is_strong = t.take("STRONG") || t.take("MMIO");
  const Text scope = t.take_one_of({"CTA", "SM", "GPU", "SYS"});
  const Text eviction = t.take_one_of({"EF", "EL", "LU", "EU", "NA"});
  ordering.strong = is_strong && (scope == "gpu" || scope == "sys");
  ordering.hint.l1 = ordering.strong || t.take("BYPASS")    ? L1Hint::bypass
                     : eviction == "ef" || eviction == "lu" ? L1Hint::streaming
                     : eviction == "el"                     ? L1Hint::evict_last
                     : eviction == "na"                     ? L1Hint::no_allocate
                                                            : L1Hint::normal;
  // .E is a 64-bit address. The rest change no value, and the timing model has no use for them.
  t.allow({"E", "U", "PRIVATE", "LTC64B", "LTC128B", "LTC256B"});
  return ordering;
}

}  // namespace warpsim::sass
