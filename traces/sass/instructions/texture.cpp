// Textures and surfaces.
#include <algorithm>

#include "traces/base/text_file.h"
#include "traces/sass/instructions/accesses.h"
#include "traces/sass/instructions/atomic.h"

namespace warpsim::sass {
namespace {

using Kind = Operand::Kind;

struct Geometry {
  Text name;  // as in PTX
  unsigned coordinates = 1;
  bool layered = false;
};

// From "2D", "ARRAY_CUBE", "1D_ARRAY" and the like.
Geometry geometry_named(std::string_view text) {
  const Text lower = lower_case(text);
  const bool layered = lower.find("array") != Text::npos;
  for (const auto& [name, count] : {std::pair{"1d", 1U}, {"2d", 2U}, {"3d", 3U}, {"cube", 3U}}) {
    if (lower.find(name) != Text::npos)
      return {fmt::format("{}{}", layered ? "a" : "", name), count + (layered ? 1 : 0), layered};
  }
  throw Untranslatable(fmt::format("the geometry {} is not supported", text));
}

// An object's handle is in a uniform register, or in a word of a constant bank. "" if it is among the registers.
Text take_handle(Translator& t) {
  if (t.next_is(Kind::reg)) {
    Text handle = t.word();
    if (t.immediate() != 0) throw Untranslatable("texture references are not supported");
    return handle;
  }
  if (!t.next_is(Kind::integer)) return {};
  Operand word{.kind = Kind::constant, .number = static_cast<unsigned>(t.immediate())};
  word.value = (t.immediate() & 0xffff) * 4;
  return t.word(word);
}

Text object_of(Translator& t, const Text& handle) {
  Text object = t.wide_temporary();
  t.emit("cvt.u64.u32 {}, {}", object, handle);
  return object;
}

// The channels of the mask go to the second operand, and after two of them to the first.
std::vector<Text> channels_of(Translator& t, const Operand& later, const Operand& first, unsigned mask) {
  const unsigned count = count_bits(mask & 15);
  std::vector<Text> registers = t.results(first, std::clamp(count, 1U, 2U));
  if (count > 2) std::ranges::copy(t.results(later, count - 2), std::back_inserter(registers));
  std::vector<Text> channels(4, Text(kSink));
  auto reg = registers.begin();
  for_each_bit(mask & 15, [&](unsigned channel) { channels[channel] = *reg++; });
  return channels;
}

// The offsets of all axes share a register.
Text offsets_in(Translator& t, const Text& packed, unsigned axes, bool gathers) {
  std::vector<Text> offsets;
  for (unsigned axis = 0; axis < axes; ++axis)
    offsets.push_back(t.compute("bfe.s32", {packed, std::to_string(axis * (gathers ? 8 : 4)), gathers ? "6" : "4"}));
  return ", " + vector_of(offsets);
}

// The sources are the coordinates, then the handle, the level and the offsets if it has those. One register or run of
// registers has the coordinates and another the rest, but .SCR shares them out evenly.
void translate_fetch(Translator& t) {
  const bool gathers = t.stem() == "TLD4", has_gradients = t.stem() == "TXD";
  const Text channel = gathers ? t.take_required({"R", "G", "B", "A"}) : "";
  const bool shared_out = t.take("SCR"), has_level = t.take("LL"), has_offsets = t.take("AOFFI"),
             halves = t.take("F16");
  t.allow({"B", "LZ", "RN", "NODEP"});
  if (const Text absent = t.optional_predicate_result(); absent != kSink) t.emit("mov.pred {}, 0", absent);
  const Operand later_results = t.next(), first_results = t.next(), first = t.next();
  std::vector<Operand> rest;
  while (t.next_is(Kind::reg) && !t.peek().uniform) rest.push_back(t.next());
  Text handle = take_handle(t);
  const Geometry geometry = geometry_named(t.next(Kind::name).name);
  const auto mask = static_cast<unsigned>(t.has_more() ? t.immediate() : 15);
  if (has_gradients && has_offsets) throw Untranslatable("gradients with offsets are not supported");

  const unsigned handles = handle.empty() ? 1 : 0;
  const unsigned total = geometry.coordinates + handles + (has_level ? 1 : 0) + (has_offsets ? 1 : 0);
  const unsigned in_first = has_gradients ? total : shared_out ? (total + 1) / 2 : geometry.coordinates;
  std::vector<Text> sources = t.words(first, in_first);
  if (total > in_first && rest.size() != 1) throw Untranslatable("it has too few operands");
  if (total > in_first) std::ranges::copy(t.words(rest.front(), total - in_first), std::back_inserter(sources));
  if (has_gradients) std::ranges::rotate(sources, sources.begin() + handles);  // which has its handle first
  if (handle.empty()) handle = sources[geometry.coordinates];
  const Text offsets =
      has_offsets ? offsets_in(t, sources.back(), geometry.coordinates - (geometry.layered ? 1 : 0), gathers) : "";
  sources.resize(geometry.coordinates);

  // Halves come two to a register, and so in at most two.
  std::vector<Text> results = channels_of(t, later_results, first_results, halves ? 1 : mask);
  if (halves && mask != 15) throw Untranslatable("a fetch of some channels as halves is not supported");
  if (halves) results = {results.front(), t.result(later_results)};
  t.emit("{}.{}.{}.{} {}, [{}, {}]{}", gathers ? "tld4." + channel : "tex", geometry.name,
         halves ? "v2.f16x2" : "v4.u32", t.stem() == "TLD" ? "s32" : "f32", vector_of(results), object_of(t, handle),
         vector_of(sources), offsets);
}

void translate_size_query(Translator& t) {
  t.allow({"B"});
  t.time_as(OpClass::constant_load);
  const Operand later_results = t.next(), first_results = t.next(), source = t.next();
  if (t.next(Kind::name).name != "TEX_HEADER_DIMENSION") throw Untranslatable("only a query of the size is supported");
  const bool has_handle = t.operands_left() > 1;
  const Text object = object_of(t, has_handle ? take_handle(t) : t.word(source));
  const std::vector<Text> results =
      channels_of(t, later_results, first_results, static_cast<unsigned>(t.has_more() ? t.immediate() : 15));
  constexpr std::array kAnswers{"width", "height", "depth", "num_mipmap_levels"};
  for (std::size_t index = 0; index < kAnswers.size(); ++index) {
    if (results[index] != kSink) t.emit("txq.{}.b32 {}, [{}]", kAnswers[index], results[index], object);
  }
}

// What SULD, SUST or SURED moves, and the end of its name in PTX.
AccessSize take_surface_values(Translator& t, bool has_format) {
  if (t.stem() == "SURED") {
    const AtomicForm form = take_atomic_form(t);
    return {form.operation + "." + form.type, form.is_wide() ? 2U : 1U};
  }
  if (has_format) return {"b32", static_cast<unsigned>(t.take_one_of({"R", "RG", "RGBA"}, "rgba").size())};
  const AccessSize size = take_size(t);
  if (t.stem() == "SULD" && size.type.starts_with('s'))
    throw Untranslatable("a signed read of a surface is not supported");
  return {"b" + size.type.substr(1), size.registers};
}

// A surface has its layer after the other coordinates, and PTX before them. .BA counts x in bytes.
void translate_surface_access(Translator& t) {
  const bool loads = t.stem() == "SULD", reduces = t.stem() == "SURED";
  const bool has_format = t.take_required({"D", "P"}) == "p", by_bytes = t.take("BA");
  if (!by_bytes && !has_format && !reduces) throw Untranslatable("it needs .BA");
  const Geometry geometry = geometry_named(t.take_required({"1D", "2D", "3D", "1D_ARRAY", "2D_ARRAY"}));
  const AccessSize size = take_surface_values(t, has_format);
  const std::string_view outside = t.take("IGN") ? "zero" : t.take("TRAP") ? "trap" : "clamp";
  take_ordering(t, {});
  Text values = loads ? vector_of(t.results(t.next(), size.registers)) : "";
  const Operand address = t.next(Kind::address);
  std::vector<Text> coordinates(geometry.coordinates, "0");
  if (!address.terms.empty()) coordinates = t.words(address.terms.front(), geometry.coordinates);
  if (geometry.layered) std::ranges::rotate(coordinates, coordinates.end() - 1);
  if (!loads) values = reduces && size.registers == 2 ? t.wide(t.next()) : vector_of(t.words(t.next(), size.registers));
  const Text image =
      fmt::format("[{}, {}]", object_of(t, t.operands_left() == 1 ? t.word() : take_handle(t)), vector_of(coordinates));
  t.emit("{}.{}.{}{}.{} {}, {}", lower_case(t.stem()), by_bytes ? "b" : "p", geometry.name,
         reduces ? "." + size.type : size.modifiers(), outside, loads ? values : image, loads ? image : values);
}

const Rules kTextureRules{
    {"TEX TLD TLD4 TXD", translate_fetch},
    {"TXQ", translate_size_query},
    {"SULD SUST SURED", translate_surface_access},
};

}  // namespace
}  // namespace warpsim::sass
