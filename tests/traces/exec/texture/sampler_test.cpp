#include <gmock/gmock.h>

#include "tests/traces/exec/arithmetic/snippet.h"
#include "traces/base/error.h"
#include "traces/exec/texture.h"

namespace warpsim::test {
namespace {

using exec::AddressMode;
using exec::Texture;
using testing::ElementsAre;

constexpr std::string_view kSample = "tex.1d.v4.f32.f32 {%rd, _, _, _}, [%lb, {%ra}]";

// Runs the snippet with the object of a texture of 10, 20, 30 and 40 in %lb.
std::vector<float> from_four_texels(Texture texture, std::string_view snippet, const Words& coordinates) {
  const auto memory = std::make_shared<exec::DeviceMemory>();
  const auto upload = [&](const auto& value) {
    const Address address = memory->allocate(sizeof value).value_or(0);
    EXPECT_TRUE(memory->write(address, std::as_bytes(std::span(&value, 1))));
    return address;
  };
  texture.size[0] = 4;
  texture.texels = upload(std::array<float, 4>{10, 20, 30, 40});
  std::vector<float> values;
  for (const std::uint64_t word : run_snippet(
           snippet, coordinates, Words(coordinates.size(), exec::handle_of_object(upload(texture))), {}, memory)) {
    values.push_back(as_float(word));
  }
  return values;
}

TEST(Sampler, EachAddressModeDecidesWhatLiesOutside) {
  const auto outside = [](AddressMode mode) {
    return from_four_texels({.address_modes = {mode}, .normalized_coordinates = 1, .border = {7}}, kSample,
                            {bits(-0.3F), bits(0.99F), bits(1.0F)});
  };
  EXPECT_THAT(outside(AddressMode::clamp), ElementsAre(10, 40, 40));
  EXPECT_THAT(outside(AddressMode::wrap), ElementsAre(30, 40, 10));
  EXPECT_THAT(outside(AddressMode::mirror), ElementsAre(20, 40, 40));
  EXPECT_THAT(outside(AddressMode::border), ElementsAre(7, 40, 7));
}

TEST(Sampler, FilteringBlendsBetweenCentresInStepsOfOne256th) {
  EXPECT_THAT(from_four_texels({.linear_filter = 1}, kSample, {bits(0.5F), bits(0.501F), bits(0.503F), bits(2.0F)}),
              ElementsAre(10, 10, 10 + 10.0F / 256, 25));
}

TEST(Sampler, ABufferReadsZerosOutside) {
  EXPECT_THAT(from_four_texels({.is_buffer = 1}, "tex.1d.v4.f32.s32 {%rd, _, _, _}, [%lb, {%ra}]", {~0ULL, 0, 3, 4}),
              ElementsAre(0, 10, 40, 0));
}

TEST(Sampler, ASurfaceTrapsOutsideUnlessToldOtherwise) {
  EXPECT_THAT(from_four_texels({}, "suld.b.1d.b32.clamp {%rd}, [%lb, {%ra}]", {4, 16}), ElementsAre(20, 40));
  EXPECT_THAT(from_four_texels({}, "suld.b.1d.b32.trap {%rd}, [%lb, {%ra}]", {12}), ElementsAre(40));
  EXPECT_THROW(from_four_texels({}, "suld.b.1d.b32.trap {%rd}, [%lb, {%ra}]", {16}), KernelFault);
}

TEST(Sampler, AHandleThatIsNoObjectFaults) {
  EXPECT_THROW(value_of(kSample, 0, 0), KernelFault);
  EXPECT_THROW(from_four_texels({.magic = 0}, kSample, {0}), KernelFault);
}

}  // namespace
}  // namespace warpsim::test
