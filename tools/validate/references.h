// Which export each workload is compared with.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "models/core/config.h"
#include "tools/validate/comparison.h"
#include "tools/validate/profile/profile.h"

namespace warpsim::validate {

// "sgemm" for sgemm, sgemm.cu, sgemm.wtrace.xz, sgemm/ and sgemm/kernelslist.g.
std::string workload_name(const std::filesystem::path& workload);

// `against` itself if it is a file; in a folder, NAME.csv in any letter case. Throws InputError if it is neither.
std::optional<std::filesystem::path> find_reference(const std::filesystem::path& against, const std::string& name);

// A warning if the export comes from another kind of card or ran at another clock than the config's; or "".
std::string card_mismatch(const Profile& profile, const Config& config);

}  // namespace warpsim::validate
