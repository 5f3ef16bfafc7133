// Device code that a program hands over as it runs: a fatbin, a cubin or PTX text.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sim/cuda/device_code.h"

namespace warpsim::cudart {

bool is_fatbin(std::string_view image);

// Of a cubin or of PTX text.
DeviceCode code_of_image(std::string_view image, std::string name);

// One image with the code of all, which may also be object files and archives. Throws InputError.
std::string link_images(std::span<const std::string_view> images, unsigned architecture);

}  // namespace warpsim::cudart
