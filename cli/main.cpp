#include <CLI/CLI.hpp>
#include <iostream>

#include <troupe/backends/devices.hpp>
#include <troupe/core/version.hpp>

#include "load.hpp"
#include "probe.hpp"

int main(int argc, char** argv) try {
  CLI::App app{"Typed actors in resident GPU kernels", "troupe"};
  app.set_version_flag("--version", "troupe " + std::string(troupe::version()));

  bool json = false;
  CLI::App* const probe = app.add_subcommand("probe", "List the devices, try each one, and say why any is unusable");
  probe->add_flag("--json", json, "Print JSON");
  probe->callback([&json] {
    const auto devices = troupe::devices();
    std::cout << (json ? troupe::cli::probe_json(devices) : troupe::cli::probe_text(devices));
  });

#ifdef TROUPE_WITH_STORAGE
  troupe::cli::add_load_command(app);
#endif

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  // Not require_subcommand(): its error would hide the name of a mistyped one.
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return 2;
  }
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  return 0;
} catch (const std::exception& error) {
  std::cerr << "troupe: " << error.what() << '\n';
  return 1;
}
