#pragma once

// What a step can do. To add a verb, a change or a workload, add a row to its table.

#include "lessons/lesson.hpp"

namespace rdmalab::lessons {

class Actor;
class Arguments;
class Stage;

struct Action {
    std::string name;
    /// The keys that it reads from its step.
    std::vector<std::string> keys;
};

/// Runs inside a program, once for each host in "on". A refusal is thrown as VerbFailed.
struct Call : Action {
    void (*run)(Stage&, Actor&, const Arguments&);
};

/// Runs only on the simulator.
struct Change : Action {
    void (*run)(Stage&, const Arguments&);
};

enum class Traffic : std::uint8_t {
    Plain,
    /// The workload is skipped where the trace shows no packets.
    Counted,
    /// There is so much that the trace keeps only the start of most packets.
    Heavy,
    /// As much again, and only the simulator runs it.
    Simulated,
};

/// Starts its own programs, or as a tool asks the simulated fabric. It returns what it measured: an
/// object of values, or of rows, which are objects of values. Later steps name them as
/// "$STEP.VALUE" or "$STEP.ROW.VALUE", where ROW may be "last".
struct Workload : Action {
    json::Value (*run)(Stage&, const Arguments&);
    /// The words in its table, for which a lesson may give labels.
    std::vector<std::string> words{};
    Traffic traffic = Traffic::Plain;
    /// The key, if any, whose members the lesson names, and which become its rows.
    std::string rows_from{};
};

const std::vector<Call>& calls();
/// Those of librdmacm, which `calls` includes.
std::vector<Call> cm_calls();
/// Likewise those on sockets.
std::vector<Call> socket_calls();
const std::vector<Change>& changes();
const std::vector<Workload>& workloads();
/// What an operator asks at a shell.
const std::vector<Workload>& tools();
/// Those about IP, which `tools` includes.
std::vector<Workload> ip_tools();

/// Whether it is a Workload or a Tool step, which have results and may have a table.
bool measures(const Step& step);
/// Of a Call, a Workload, a Change or a Tool. Throws InputError with the nearest name.
const Action& action_of(const Step& step);
bool has_traffic(const Step& step, Traffic traffic);
/// What its table may hold that a lesson can give a label.
std::vector<std::string> words_of(const Step& step);

/// Does what such a step says, and returns the table that it asks for, if any.
std::vector<std::vector<std::string>> perform(const Step& step, Stage& stage);

} // namespace rdmalab::lessons
