#include "master/launch/launch_plan.h"

#include <fmt/format.h>

#include <cstdlib>

#include "lib/io/supplier/supplier.h"
#include "lib/wire/local_worker.h"
#include "master/launch/launch_options.h"
#include "master/launch/worker_program.h"

namespace firstk {
namespace {

EngineCall srun_call(const Settings& settings, const Invocation& worker) {
  // The last three overrule a site that ends a step once one of its nodes or tasks has ended.
  std::vector<std::string> command{"srun",
                                   fmt::format("--ntasks={}", settings.workers),
                                   fmt::format("--cpus-per-task={}", settings.threads),
                                   "--export=ALL",
                                   "--mpi=none",
                                   "--no-kill",
                                   "--kill-on-bad-exit=0",
                                   "--wait=0"};
  std::map<std::string, std::string> environment = worker.environment;
  // A step that we run in, such as a shell from srun --pty, holds the allocation's CPUs, and hands
  // down its own binding to them. Slurm before 20.11 has no --overlap, and ignores its variable.
  if (std::getenv("SLURM_STEP_ID") != nullptr) {
    environment["SLURM_OVERLAP"] = "1";
    command.emplace_back("--cpu-bind=none");
  }
  command.insert(command.end(), worker.command.begin(), worker.command.end());
  return {"srun", command, environment};
}

EngineCall mpirun_call(const Settings& settings, const Invocation& worker) {
  // Without recovery, one rank's death ends all. A rank bound to a core could not use its threads.
  std::vector<std::string> command{
      "mpirun",    "-n",  std::to_string(settings.workers), "--enable-recovery", "--oversubscribe",
      "--bind-to", "none"};
  for (const auto& [name, value] : worker.environment) command.insert(command.end(), {"-x", name});
  // With recovery, mpirun hangs on a program that it cannot find. A shell says so and exits.
  command.insert(command.end(), {"sh", "-c", R"(exec "$@")", "sh"});
  command.insert(command.end(), worker.command.begin(), worker.command.end());
  return {"mpirun", command, worker.environment};
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string shell_word(const std::string& text) {
  return fmt::format("'{}'", replace_all(text, "'", R"('\'')"));
}

// A script on standard input carries the environment through ssh, and needs quoting only once
// however many shells the template passes through.
std::string shell_script(const Invocation& worker) {
  std::string script;
  for (const auto& [name, value] : worker.environment) {
    script += fmt::format("export {}={}\n", name, shell_word(value));
  }
  script += "exec";
  for (const std::string& word : worker.command) script.append(" ").append(shell_word(word));
  return script + "\n";
}

std::vector<EngineCall> template_calls(const Settings& settings, const Invocation& worker,
                                       const Address& master) {
  // The kernel tells only our own child that we have died, so that child tells its group.
  constexpr const char* supervisor =
      R"(trap 'trap "" TERM; kill -TERM 0; kill -CONT 0; wait' TERM; )"
      R"(exec 3<&0; sh -c "$1" <&3 3<&- & wait $!)";
  std::string text = replace_all(settings.launch, command_placeholder, "sh -s");
  const std::string input = text == settings.launch ? settings.secret + "\n" : shell_script(worker);
  text = replace_all(text, address_placeholder, shell_word(master.text()));

  std::vector<EngineCall> calls;
  calls.reserve(settings.workers);
  for (std::size_t id = 0; id < settings.workers; ++id) {
    calls.push_back(
        {fmt::format("launch command {}", id),
         {"sh", "-c", supervisor, "sh", replace_all(text, id_placeholder, std::to_string(id))},
         worker.environment,
         input});
  }
  return calls;
}

}  // namespace

Invocation worker_invocation(const Settings& settings, const Address& master) {
  Invocation worker{settings.worker_command, {{"FIRSTK_SECRET", settings.secret}}};
  if (worker.command.empty()) worker.command = {default_worker_program()};
  worker.command.insert(worker.command.end(), {"worker", master.text()});
  if (const std::string python = python_interpreter(); !python.empty()) {
    worker.environment[python_variable] = python;
    worker.environment[allow_python_variable] = "1";
  }
  // Else OpenBLAS starts a thread for each core as it loads.
  if (settings.threads > 0) {
    worker.environment["OPENBLAS_NUM_THREADS"] = std::to_string(settings.threads);
  }
  return worker;
}

std::vector<EngineCall> plan_launch(const Settings& settings, const Address& bound) {
  const Address master = settings.address_to_dial(bound);
  Invocation worker = worker_invocation(settings, master);
  worker.environment.emplace(no_redial_variable, "1");
  if (settings.launch == slurm_engine) return {srun_call(settings, worker)};
  if (settings.launch == mpi_engine) return {mpirun_call(settings, worker)};
  return template_calls(settings, worker, master);
}

}  // namespace firstk
