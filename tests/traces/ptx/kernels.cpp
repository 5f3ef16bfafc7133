#include "tests/traces/ptx/kernels.h"

namespace warpsim::ptx::test {

std::string kernel_text(const std::string& body, const std::string& directives) {
  return R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 data, .param .u32 count) )" +
         directives + R"( {
  .reg .pred %p<16>; .reg .b16 %h<8>; .reg .b32 %r<64>; .reg .f32 %f<300>; .reg .b64 %rd<16>; .reg .f64 %fd<8>;
  .shared .align 16 .b8 tile[4096];
  ld.param.u64 %rd1, [data]; ld.param.u32 %r1, [count]; mov.u32 %r0, %tid.x; mov.u32 %r2, tile;
  mul.wide.u32 %rd2, %r0, 4; add.s64 %rd0, %rd1, %rd2;

)" + body +
         "\nret;\n}\n";
}

std::shared_ptr<const Program> program_of(const std::string& text) {
  return build_program(std::make_shared<const Module>(parse_module(text, "test.ptx")), "k");
}

std::shared_ptr<const LoweredKernel> lowered(const std::string& body, unsigned architecture) {
  return lower(program_of(kernel_text(body)), {.architecture = architecture});
}

std::string repeated(const std::string& text, unsigned times) {
  std::string all;
  for (unsigned time = 0; time < times; ++time) {
    for (const char c : text) all += c == '#' ? std::to_string(4 * time) : std::string(1, c);
  }
  return all;
}

std::vector<Op> ops_of(const LoweredKernel& kernel) {
  std::vector<Op> ops;
  for (const Region& region : kernel.regions) ops.insert(ops.end(), region.ops.begin(), region.ops.end());
  return ops;
}

std::vector<std::string> opcodes_of(const LoweredKernel& kernel) {
  std::vector<std::string> opcodes;
  for (const Op& op : ops_of(kernel)) opcodes.push_back(kernel.sites[op.site].opcode);
  return opcodes;
}

namespace {

std::vector<std::size_t> places_of(const LoweredKernel& kernel, std::string_view prefix) {
  const std::vector<std::string> opcodes = opcodes_of(kernel);
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < opcodes.size(); ++place) {
    if (opcodes[place].starts_with(prefix)) places.push_back(place);
  }
  return places;
}

}  // namespace

std::size_t count_of(const LoweredKernel& kernel, std::string_view prefix) { return places_of(kernel, prefix).size(); }
std::size_t first_of(const LoweredKernel& kernel, std::string_view prefix) { return places_of(kernel, prefix).at(0); }
std::size_t last_of(const LoweredKernel& kernel, std::string_view prefix) {
  return places_of(kernel, prefix).at(count_of(kernel, prefix) - 1);
}

}  // namespace warpsim::ptx::test
