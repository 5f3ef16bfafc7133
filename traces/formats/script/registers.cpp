#include "traces/formats/script/registers.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace warpsim::formats {
namespace {

constexpr unsigned kMaxNumber = 1023;
constexpr unsigned kMaxFamilies = 24;
constexpr unsigned kMaxVectorWords = 128;
constexpr unsigned kPredicates = 15;
constexpr unsigned kFamilyAlignment = 8;  // a multiple of any bank count

}  // namespace

bool is_special_register(std::string_view name) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"tid", "ntid", "ctaid", "nctaid", "laneid", "warpid", "smid", "nsmid", "gridid",
                                       "clock", "clock64", "globaltimer", "lanemask_lt", "lanemask_eq"});
  return std::ranges::count(kNames, name.substr(0, name.find('.'))) != 0;
}

RegisterNames::Name RegisterNames::parse_name() {
  const std::size_t start = cursor_.position();
  if (!cursor_.accept("%")) cursor_.fail("expected a register, such as %r1");
  const std::string name = lower_case(cursor_.word());
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  if (digits == 0) cursor_.fail_at(start, "a register's name starts with a letter, as in %r1");
  if (is_special_register(name)) {
    cursor_.fail_at(start, "only mov reads a special register; in an address write lane, tid, warp or block");
  }
  if (digits == name.size() && name != "p") {
    const auto number = unnumbered_.try_emplace(name, unnumbered_.size()).first->second;
    if (number > kMaxNumber) cursor_.fail_at(start, "this kernel names too many registers");
    return {"", number};
  }
  unsigned number = 0;
  const auto error = std::from_chars(name.data() + digits, name.data() + name.size(), number).ec;
  const unsigned most = name.substr(0, digits) == "p" ? kPredicates - 1 : kMaxNumber;
  if (error == std::errc::result_out_of_range || number > most) {
    cursor_.fail_at(start, fmt::format("these registers are numbered from 0 to {}", most));
  }
  return {name.substr(0, digits), number};
}

RegisterSpan RegisterNames::parse() {
  const std::size_t start = cursor_.position();
  if (!cursor_.accept("{")) return span_of(parse_name(), 1, start);
  const Name first = parse_name();
  unsigned count = 1;
  while (!cursor_.accept("}")) {
    const bool range = cursor_.accept("..");
    if (!range && !cursor_.accept(",")) cursor_.fail("expected ',' or '}'");
    cursor_.skip_line_ends();
    const std::size_t position = cursor_.position();
    const Name next = parse_name();
    const unsigned expected = first.number + count;
    if (next.family != first.family || next.number < expected || (!range && next.number != expected)) {
      cursor_.fail_at(position, "a vector's registers are consecutive, as on the card: {%f0, %f1} or {%f0..%f7}");
    }
    count = next.number - first.number + 1;
  }
  return span_of(first, count, start);
}

RegisterSpan RegisterNames::span_of(const Name& first, unsigned count, std::size_t position) {
  if (first.family == "p") {
    if (count > 1) cursor_.fail_at(position, "predicates do not form vectors");
    return {predicate_reg(first.number), 1, true};
  }
  Family& family = families_[first.family];
  if (families_.size() > kMaxFamilies) {
    cursor_.fail_at(position, fmt::format("a kernel may use {} register prefixes", kMaxFamilies));
  }
  family.width = first.family == "rd" || first.family == "fd" ? 2 : 1;
  if (count * family.width > kMaxVectorWords) {
    cursor_.fail_at(position, fmt::format("a vector has at most {} registers", kMaxVectorWords));
  }
  family.named.resize(std::max<std::size_t>(family.named.size(), first.number + count));
  for (unsigned number = first.number; number < first.number + count; ++number) {
    if (!family.named[number]) words_ += family.width;
    family.named[number] = true;
  }
  const auto [entry, added] = provisional_.try_emplace(first, general_reg(static_cast<unsigned>(names_.size())));
  if (added) names_.push_back(first);
  return {entry->second, count * family.width, false};
}

Reg RegisterNames::placed(Reg provisional) const {
  if (provisional < general_reg(0)) return provisional;
  const Name& name = names_[provisional - general_reg(0)];
  unsigned base = 0;
  auto family = families_.begin();
  for (; family->first != name.family; ++family) {
    base += round_up(static_cast<unsigned>(family->second.named.size()) * family->second.width, kFamilyAlignment);
  }
  return general_reg(base + name.number * family->second.width);
}

void RegisterNames::place(Op& op) const {
  for (Reg* reg : {&op.result, &op.second_result, &op.guard}) *reg = placed(*reg);
  for (Reg& reg : op.sources) reg = placed(reg);
}

}  // namespace warpsim::formats
