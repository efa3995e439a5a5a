#pragma once

#include "lessons/progress.hpp"
#include "views/terminal/screen.hpp"

namespace rdmalab::views {

void list_lessons(Screen& screen, const std::vector<lessons::Lesson>& course,
                  const lessons::CourseProgress& progress);

} // namespace rdmalab::views
