#include "traces/ptx/lowering/builder.h"

#include <algorithm>
#include <array>

#include "traces/ptx/lowering/opcodes.h"

namespace warpsim::ptx::lowering {
namespace {

std::string_view take_until(std::string_view& text, char end) {
  const std::size_t stop = std::min(text.find(end), text.size());
  const std::string_view taken = text.substr(0, stop);
  text.remove_prefix(std::min(text.find_first_not_of(' ', stop + 1), text.size()));
  return taken;
}

bool is_predicate_name(char name) { return name >= 'A' && name <= 'Z'; }

unsigned result_words(std::string_view opcode) {
  const bool is_pair =
      class_of(opcode) == OpClass::fp64 || opcode.starts_with("IMAD.WIDE") || opcode.starts_with("F2I.U64");
  return is_pair ? 2 : 1;
}

// The names within a sequence.
class Names {
 public:
  explicit Names(const std::vector<Words>& inputs) { std::copy(inputs.begin(), inputs.end(), &words_['a']); }

  [[nodiscard]] Words read(std::string_view name) const {
    if (name == "#") return {Source::immediate(1)};
    if (name.starts_with('@')) name.remove_prefix(1);
    const Words& words = words_[index_of(name)];
    if (name.size() == 1) return joined(words);
    const auto word = static_cast<std::size_t>(name[1] - '0');
    return {word < words.size() ? words[word] : kZero};
  }

  void write(std::string_view name, const Words& value) {
    Words& words = words_[index_of(name)];
    if (name.size() == 1) {
      words = value;
    } else {
      words.resize(2, kZero);
      words[static_cast<std::size_t>(name[1] - '0')] = value.front();
    }
  }

 private:
  static std::size_t index_of(std::string_view name) { return static_cast<std::size_t>(name.front()); }

  std::array<Words, 128> words_;
};

}  // namespace

void Builder::move_to(std::vector<Instr*>& code, const Instr& place) {
  code_ = &code;
  place_.block = place.block;
  place_.slot = place.slot;
  place_.guard = place.guard;
  place_.origin = place.origin;
}

Instr& Builder::emit(Form form, std::string_view opcode, Words sources, unsigned results, File file) {
  Instr& instr = body_.create(place_, form, opcode, std::move(sources));
  if (form == Form::other || form >= Form::extremum) instr.variant = variant_;
  for (unsigned word = 0; word < results; ++word) body_.add_result(instr, file);
  code_->push_back(&instr);
  return instr;
}

Instr& Builder::emit(Effect effect, std::string_view opcode, Words sources, unsigned results) {
  Instr& instr = emit(Form::other, opcode, std::move(sources), results);
  instr.effect = effect;
  return instr;
}

Source Builder::op(Form form, std::string_view opcode, Words sources, std::uint32_t variant) {
  Instr& instr = emit(form, opcode, std::move(sources));
  instr.variant += variant;
  return instr.result();
}

Source Builder::shift_right(Source a, Source count, bool is_signed) {
  return op(Form::shift_right, is_signed ? "SHF.R.S32.HI" : "SHF.R.U32.HI", {a, count}, is_signed ? 1 : 0);
}

Source Builder::logic(std::uint32_t table, Words inputs, File file) {
  Instr& instr = emit(Form::logic, file == File::predicate ? "PLOP3.LUT" : "LOP3.LUT", std::move(inputs), 1, file);
  instr.variant = table & 0xff;
  return instr.result();
}

Source Builder::compare(std::string_view opcode, Words sources, std::uint32_t variant) {
  Instr& instr = emit(Form::compare, opcode, std::move(sources), 1, File::predicate);
  instr.variant = variant_ << 2 | variant;
  return instr.result();
}

Source Builder::extend(Source a, unsigned bits, bool is_signed) {
  if (bits >= 32) return a;
  if (is_signed) return op(Form::sign_extend, "PRMT", {a}, bits);
  return logic(kFirstInput & kSecondInput, {a, Source::immediate((1U << bits) - 1)});
}

Words Builder::add_wide(const Words& x, const Words& y) {
  return emit(Form::add_wide, "IADD3", x + y, 2).result_words();
}

Words Builder::multiply_wide(Source a, Source b, const Words& addend, bool is_signed) {
  Instr& instr = emit(Form::multiply_wide, is_signed ? "IMAD.WIDE" : "IMAD.WIDE.U32", Words{a, b} + joined(addend), 2);
  instr.variant = is_signed ? 1 : 0;
  return instr.result_words();
}

Words Builder::expand(std::string_view sequence, const std::vector<Words>& inputs) {
  const bool branches =
      sequence.find("BRA") != std::string_view::npos || sequence.find("CALL") != std::string_view::npos;
  Names names(inputs);
  for (std::uint32_t number = 1; !sequence.empty(); ++number) {
    std::string_view step = take_until(sequence, ';');
    std::string_view opcode = take_until(step, ' ');
    const bool taken = opcode.ends_with('!');
    if (taken) opcode.remove_suffix(1);
    const std::string_view result = step.empty() ? "_" : take_until(step, ' ');
    Words sources;
    const bool conditional = step.find('@') != std::string_view::npos;
    while (!step.empty()) sources = std::move(sources) + names.read(take_until(step, ' '));
    const bool is_predicate = is_predicate_name(result.front());
    const unsigned words = is_predicate ? 1 : result_words(opcode);
    Instr& instr = emit(Form::other, opcode, std::move(sources), result == "_" ? 0 : words,
                        is_predicate ? File::predicate : File::general);
    if (instr.kind >= OpClass::fp32 && instr.kind <= OpClass::convert_wide) instr.form = Form::float_other;
    if (opcode.starts_with("FSETP")) instr.form = Form::float_other;
    instr.variant = variant_ + number;
    instr.conditional = conditional;
    instr.detail = taken ? 1 : 0;
    if (branches || !is_arithmetic(instr.kind) || opcode.starts_with("VOTE")) instr.effect = Effect::lanes;
    if (result == "_") {
      instr.effect = instr.kind == OpClass::branch || opcode == "BSYNC" ? Effect::wall : Effect::store;
    } else {
      names.write(result, instr.result_words());
    }
  }
  return names.read("r");
}

}  // namespace warpsim::ptx::lowering
