#include "tests/traces/exec/arithmetic/snippet.h"

#include <fmt/core.h>

#include <cstring>
#include <random>

#include "traces/exec/arithmetic/host_vectors.h"
#include "traces/exec/launch.h"

namespace warpsim::test {
namespace {

constexpr std::string_view kKernel = R"(.version 8.5
.target sm_90a
.address_size 64
.entry snippet(.param .u64 data) {{
  .reg .b16 %ha, %hb, %hc, %hd;
  .reg .b32 %ra, %rb, %rc, %rd, %lane, %r<32>;
  .reg .b64 %la, %lb, %lc, %ld, %at, %word;
  .reg .pred %p, %q;
  .shared .align 1024 .b8 tile[16384];
  ld.param.u64 %at, [data];
  mov.u32 %lane, %tid.x;
  mad.wide.u32 %at, %lane, 32, %at;
  ld.global.b16 %ha, [%at]; ld.global.b16 %hb, [%at + 8]; ld.global.b16 %hc, [%at + 16];
  ld.global.b32 %ra, [%at]; ld.global.b32 %rb, [%at + 8]; ld.global.b32 %rc, [%at + 16];
  ld.global.b64 %la, [%at]; ld.global.b64 %lb, [%at + 8]; ld.global.b64 %lc, [%at + 16];
  {};
  st.global.{};
  ret;
}})";

std::string_view result_store(std::string_view snippet) {
  if (snippet.find("%ld") != std::string_view::npos) return "b64 [%at + 24], %ld";
  return snippet.find("%hd") != std::string_view::npos ? "b16 [%at + 24], %hd" : "b32 [%at + 24], %rd";
}

}  // namespace

Words run_snippet(std::string_view snippet, const Words& a, Words b, Words c,
                  std::shared_ptr<exec::DeviceMemory> memory) {
  b.resize(a.size());
  c.resize(a.size());
  const std::size_t bytes = a.size() * 32;
  const Address address = memory->allocate(bytes).value_or(0);
  auto* data = reinterpret_cast<std::array<std::uint64_t, 4>*>(memory->host_pointer(address, bytes));
  for (std::size_t thread = 0; thread < a.size(); ++thread) data[thread] = {a[thread], b[thread], c[thread], 0};

  auto module = std::make_shared<const ptx::Module>(
      ptx::parse_module(fmt::format(kKernel, snippet, result_store(snippet)), "snippet.ptx"));
  exec::Launch launch{std::make_shared<exec::LoadedModule>(module, memory),
                      {.kernel = "snippet", .block = {static_cast<std::uint32_t>(a.size())}},
                      std::vector<std::byte>(sizeof address)};
  std::memcpy(launch.parameters.data(), &address, sizeof address);
  const exec::WideRows wide;
  exec::run_functional(launch);

  Words results;
  for (std::size_t thread = 0; thread < a.size(); ++thread) results.push_back(data[thread][3]);
  return results;
}

Words random_words(std::size_t count, unsigned seed) {
  std::mt19937_64 random(seed);
  Words words(count);
  for (std::uint64_t& word : words) {
    const std::array<std::uint64_t, 4> choices{random(), random(), random() % 70,
                                               (std::uint64_t{1} << random() % 64) - random() % 2};
    word = choices[random() % 4];
    if (random() % 4 == 0) word = 0 - word;
  }
  return words;
}

}  // namespace warpsim::test
