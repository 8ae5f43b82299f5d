// The only file that includes CLI11, which is slow to compile.
#include "cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string_view>

#include "cli/commands.h"
#include "cli/options.h"
#include "support/error.h"

namespace anywarp::cli {
namespace {

/// One page serves all commands, as they share nearly all their options.
int printHelp(std::FILE* stream, int status) {
  std::fprintf(stream, R"(anywarp runs unmodified CUDA programs without an NVIDIA GPU.

Usage:
  anywarp run [OPTION...] [--] PROGRAM [ARGUMENT...]   run a program and its children
  anywarp run [OPTION...] FILE.cu [ARGUMENT...]        build with nvcc, then run
  anywarp inspect [--json] PATH                        say whether a program, a library or a
                                                       Python environment will work
  anywarp precompile [--kernel TEXT] [--block X,Y,Z]... PATH
                                                       compile its kernels into the cache
  anywarp env create CLIENT FOLDER                     install a build that is known to run, of
                                                       pytorch, jax, cupy, llama.cpp or vllm
  anywarp cache [show|prune|clear]                     look after the cache
  anywarp devices                                      list the devices, and which a program sees
  anywarp doctor                                       test this installation, for a bug report
  anywarp --help | --version

Every command takes these options. Each sets a variable, which works without it too:
%s)",
               describeOptions().c_str());
  return status;
}

[[noreturn]] void rejectUsage(std::string_view problem) {
  fail(Status::InvalidSetting, "{}. See `anywarp --help`.", problem);
}

[[noreturn]] void rejectEmptyValue(std::string_view option) {
  rejectUsage(formatted("the option '{}' needs a value", option));
}

/// `use` gets each value in turn, whole. Bound to a vector, CLI11 would split one in brackets.
void addOption(CLI::App& command, const std::string& name,
               const std::function<void(const std::string&)>& use) {
  const auto take = [=](const CLI::results_t& values) {
    if (values.front().empty()) {
      rejectEmptyValue(name);
    }
    use(values.front());
    return true;
  };
  command.add_option(name, CLI::callback_t(take))->type_name("value")->trigger_on_parse();
}

void addCommonOptions(CLI::App& command) {
  for (const Option& option : commonOptions()) {
    const std::string name = formatted("--{}", option.name);
    const auto set = [&](const std::string& value) { setenv(option.variable, value.c_str(), 1); };
    if (*option.value != '\0') {
      addOption(command, name, set);
    } else {
      command.add_flag_callback(name, [=] { set("1"); });
    }
  }
}

class CommandLine {
 public:
  explicit CommandLine(std::span<char*> arguments) : arguments_(arguments) {
    app_.set_version_flag("--version", "anywarp " ANYWARP_VERSION);
    app_.require_subcommand(0, 1);
    app_.option_defaults()->disable_flag_override();

    // It leaves all from the program's name on.
    run_ = add("run", [this] { return runCommand(program()); })->prefix_command();

    CLI::App* inspect = add("inspect", [this] { return inspectCommand(inspect_); });
    inspect->add_flag_callback("--json", [this] { inspect_.json = true; });
    inspect->add_option("PATH", inspect_.path)->required();

    CLI::App* precompile = add("precompile", [this] { return precompileCommand(precompile_); });
    addOption(*precompile, "--kernel", [this](auto& text) { precompile_.kernel = text; });
    addOption(*precompile, "--block", [this](auto& size) { precompile_.blocks.push_back(size); });
    precompile->add_option("PATH", precompile_.path)->required();

    CLI::App* env = add("env", [this] { return envCommand(environment_); });
    env->add_option("ACTION", environment_.action)->required();
    env->add_option("CLIENT", environment_.client)->required();
    env->add_option("FOLDER", environment_.folder)->required();

    add("cache", [this] { return cacheCommand(cacheAction_); })->add_option("ACTION", cacheAction_);
    add("devices", devicesCommand);
    add("doctor", doctorCommand);
    app_.add_subcommand("help")->preparse_callback([](size_t) { throw CLI::CallForHelp(); });

    // It leaves an unknown command, to be named. The commands above must not inherit this.
    app_.prefix_command();
  }

  int run() {
    try {
      app_.parse(static_cast<int>(arguments_.size()), arguments_.data());
    } catch (const CLI::CallForHelp&) {
      return printHelp(stdout, 0);
    } catch (const CLI::CallForVersion& version) {
      std::puts(version.what());
      return 0;
    } catch (const CLI::ParseError& error) {
      rejectUsage(error.what());
    }
    if (const std::vector<std::string> rest = app_.remaining(); !rest.empty()) {
      rejectUsage(chosen_ ? formatted("there is no use for '{}'", rest.back())
                          : formatted("unknown command '{}'", rest.front()));
    }
    if (!chosen_) {
      return printHelp(stderr, kUsageError);
    }
    expectNoBareEquals();
    settleVariables();
    return chosen_();
  }

 private:
  CLI::App* add(const char* name, const std::function<int()>& action) {
    CLI::App* command = app_.add_subcommand(name)->subcommand_fallthrough(false);
    // Only the command that is named needs its options, and `run` should start at once.
    return command->preparse_callback([=, this](size_t /*argumentsLeft*/) {
      addCommonOptions(*command);
      chosen_ = action;
    });
  }

  /// What `run` left. It is the end of main()'s own array, so that nothing can have changed it.
  std::span<char*> leftByRun() const { return arguments_.last(run_->remaining().size()); }

  std::span<char*> program() const {
    std::span<char*> words = leftByRun();
    const std::string_view first = words.empty() ? "" : words.front();
    if (first == "--") {
      words = words.subspan(1);
    } else if (first.starts_with('-') && first != "-") {
      rejectUsage(formatted("unknown option '{}'", first));
    }
    if (words.empty()) {
      fail(Status::InvalidSetting,
           "name a program: anywarp run [OPTION...] -- PROGRAM [ARGUMENT...]");
    }
    return words;
  }

  /// After `--trace=$UNSET`, CLI11 takes the next word for the value, and that may be the program.
  void expectNoBareEquals() const {
    for (const std::string_view word : arguments_.first(arguments_.size() - leftByRun().size())) {
      if (word == "--") {
        return;
      }
      if (word.starts_with("--") && word.find('=') == word.size() - 1) {
        rejectEmptyValue(word);
      }
    }
  }

  std::span<char*> arguments_;
  CLI::App app_;
  CLI::App* run_;
  std::function<int()> chosen_;
  InspectRequest inspect_;
  PrecompileRequest precompile_;
  EnvironmentRequest environment_;
  std::string cacheAction_ = "show";
};

}  // namespace

int runCommandLine(std::span<char*> arguments) { return CommandLine(arguments).run(); }

}  // namespace anywarp::cli
