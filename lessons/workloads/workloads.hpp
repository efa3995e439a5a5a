#pragma once

// The workloads. docs/reference/lesson-format.md gives the keys and the results of each.

#include "lessons/steps/actions.hpp"

namespace rdmalab::lessons {

json::Value connected_pair(Stage& stage, const Arguments& arguments);
json::Value cm_queue_pair(Stage& stage, const Arguments& arguments);

json::Value registration_cost(Stage& stage, const Arguments& arguments);
json::Value bad_write(Stage& stage, const Arguments& arguments);

json::Value shared_counter(Stage& stage, const Arguments& arguments);
json::Value counter_race(Stage& stage, const Arguments& arguments);

json::Value waiting_styles(Stage& stage, const Arguments& arguments);
json::Value mtu_sweep(Stage& stage, const Arguments& arguments);
json::Value allowed_operations(Stage& stage, const Arguments& arguments);

json::Value connected_sockets(Stage& stage, const Arguments& arguments);
json::Value socket_message(Stage& stage, const Arguments& arguments);
json::Value tcp_and_write(Stage& stage, const Arguments& arguments);

json::Value many_peers(Stage& stage, const Arguments& arguments);
json::Value burst(Stage& stage, const Arguments& arguments);

json::Value benchmark(Stage& stage, const Arguments& arguments);
json::Value compare_cases(Stage& stage, const Arguments& arguments);
/// The keys and the words that those two share.
std::vector<std::string> bench_keys_and(std::vector<std::string> more);
std::vector<std::string> bench_words();

json::Value concurrent_flows(Stage& stage, const Arguments& arguments);
json::Value incast_cases(Stage& stage, const Arguments& arguments);

json::Value streamed_ring(Stage& stage, const Arguments& arguments);
json::Value all_reduce_cases(Stage& stage, const Arguments& arguments);

json::Value graded_work(Stage& stage, const Arguments& arguments);
std::vector<std::string> verdict_words();

} // namespace rdmalab::lessons
