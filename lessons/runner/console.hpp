#pragma once

#include "lessons/lesson.hpp"

#include <memory>

namespace rdmalab::lessons {

class Stage;

/// Runs a scenario's commands, all in one scratch folder. Its daemons end when it does.
class Console {
public:
    explicit Console(Stage& stage);
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;
    ~Console();

    void run(const Step& step);
    /// Brings every command's results up to date, and gives the lines that have been printed since
    /// the last call. Those of other steps' programs start with their host.
    std::vector<std::string> take_output(const Step& present);

private:
    struct Job;
    struct Parts;

    void start(Job& job, const std::string& line, bool is_daemon);
    void refresh(Job& job);
    void wait_until(Job& job, const std::string& text);

    Stage& stage_;
    /// Made by the first command.
    std::unique_ptr<Parts> parts_;
};

} // namespace rdmalab::lessons
