#include "sim/cuda/device_code.h"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "models/device/limits.h"
#include "sim/cuda/toolkit.h"
#include "traces/base/error.h"
#include "traces/base/lines.h"
#include "traces/sass/cubin_module.h"

namespace warpsim::cudart {
namespace {

std::vector<std::string> code_choices() { return {"auto", "machine", "ptx"}; }

const Param<std::string> kCode{
    {.key = "exec.code",
     .fallback = "auto",
     .choices = code_choices,
     .doc = "What kernels run as: the card's machine code, their PTX, or machine code where the toolkit allows it."}};

// The tool's own message does not say where to get one that knows the architecture.
std::string run_for(unsigned architecture, const std::string& tool, const std::vector<std::string>& arguments,
                    std::string_view input) {
  const std::vector<std::filesystem::path> tools = find_tools(tool);
  const std::string_view release = architecture == sass::kFirstArchitecture ? " of CUDA 12" : "";
  if (tools.empty()) {
    throw InputError(
        fmt::format("it needs {}{}, which was not found; put it on PATH (docs/machine-code.md)", tool, release));
  }
  try {
    return run_tool(tools, arguments, input);
  } catch (const InputError& failure) {
    throw InputError(fmt::format("it needs {}{} (docs/machine-code.md), and {}", tool, release, failure.what()));
  }
}

// PTX that names no source file becomes its own, so that results and faults still have its lines.
std::string with_source_lines(const DeviceCode& code) {
  std::string text = code.ptx.substr(0, code.ptx.find('\0'));
  if (code.ptx_file.empty() || text.find(".file") != std::string::npos) return text;
  std::set<std::uint32_t> starts;
  for (const ptx::Function& function : ptx::parse_module(text, code.ptx_file).functions) {
    for (const ptx::Instruction& instruction : function.instructions) starts.insert(instruction.line);
  }
  std::string marked;
  std::string_view rest = text;
  for (std::uint32_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = take_line(rest);
    const bool is_plain = starts.contains(number) && line.find(".entry") == std::string_view::npos &&
                          line.find(".func") == std::string_view::npos;
    marked += fmt::format("{}{}\n", is_plain ? fmt::format(".loc 1 {} 0 ", number) : "", line);
  }
  return fmt::format("{}.file 1 \"{}\"\n", marked, code.ptx_file);
}

std::string assemble(const DeviceCode& code, unsigned architecture) {
  const bool is_specific = code.ptx.find(fmt::format(".target sm_{}a", architecture)) != std::string::npos;
  std::vector<std::string> arguments{fmt::format("-arch=sm_{}{}", architecture, is_specific ? "a" : ""),
                                     std::string(kToolInput), "-o", std::string(kToolOutput)};
  arguments.emplace_back("-lineinfo");
  std::istringstream options(code.assembler_options);
  // The files of a program built with -rdc=true are one text by now, and nothing will link the result.
  for (std::string option; options >> option;) {
    if (option != "--compile-only") arguments.push_back(option);
  }
  try {
    return run_for(architecture, "ptxas", arguments, with_source_lines(code));
  } catch (const InputError& failure) {
    throw InputError(fmt::format("cannot assemble {}.ptx for sm_{}: {}", code.name, architecture, failure.what()));
  }
}

// The GPU's own code, or else its PTX assembled, or else code for another GPU.
std::string cubin_for(const DeviceCode& code, unsigned architecture) {
  if (code.ptx.find(".pragma \"warpsim") != std::string::npos) {
    throw InputError(
        fmt::format("{}.ptx has a pragma for warpsim, such as a plug-in's instruction, which machine code "
                    "cannot hold; use --code ptx",
                    code.name));
  }
  const unsigned built_for = code.cubin.empty() ? 0 : sass::Cubin(code.cubin, code.name).architecture();
  const bool is_own = built_for / 10 == architecture / 10 && built_for <= architecture;
  return is_own || code.ptx.empty() ? code.cubin : assemble(code, architecture);
}

}  // namespace

std::string disassemble(const sass::Cubin& cubin, std::span<const std::uint32_t> symbols) {
  std::vector<std::string> arguments{"-c", "-hex", "-g", std::string(kToolInput)};
  if (!symbols.empty()) arguments.insert(arguments.end(), {"-fun", fmt::format("{}", fmt::join(symbols, ","))});
  try {
    return run_for(cubin.architecture(), "nvdisasm", arguments, cubin.bytes());
  } catch (const InputError& failure) {
    throw InputError(fmt::format("cannot read the machine code of {}: {}", cubin.name(), failure.what()));
  }
}

std::shared_ptr<const ptx::Module> load_cubin(std::string bytes, std::string name, sass::Wanted wanted) {
  return sass::load_cubin(std::move(bytes), std::move(name), disassemble, wanted);
}

void refuse_ptx_choice(const std::string& name, const Config& config) {
  if (config[kCode] != "ptx") return;
  throw InputError(fmt::format(
      "{} holds machine code but no PTX. Leave out --code ptx, or build it with PTX, as nvcc -arch=sm_90 does", name));
}

std::shared_ptr<const ptx::Module> load_machine_code(const DeviceCode& code, const Config& config) {
  const std::string choice = config[kCode];
  if (code.ptx.empty()) refuse_ptx_choice(code.name, config);
  const unsigned architecture = DeviceLimits(config).architecture;
  const bool is_optional = choice == "auto" && !code.ptx.empty();
  const bool is_known = architecture >= sass::kFirstArchitecture && architecture <= sass::kLastArchitecture;
  if (choice == "ptx" || (is_optional && (code.prefers_ptx || !is_known || find_tools("nvdisasm").empty())))
    return nullptr;
  try {
    return load_cubin(cubin_for(code, architecture), code.ptx_file.empty() ? code.name + ".cubin" : code.ptx_file);
  } catch (const InputError&) {
    if (is_optional) return nullptr;
    throw;
  }
}

}  // namespace warpsim::cudart
