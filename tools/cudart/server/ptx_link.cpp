#include "tools/cudart/server/ptx_link.h"

namespace warpsim::cudart {

std::string link_ptx(std::vector<std::string> units) {
  std::string text = std::move(units.front());
  for (std::size_t index = 1; index < units.size(); ++index) text += "\n" + units[index];
  return text;
}

}  // namespace warpsim::cudart
