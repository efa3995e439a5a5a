#pragma once

#include "lessons/steps/arguments.hpp"

namespace rdmalab::lessons {

/// The step's `text`, cut or filled up with zeros if it has a `size`.
Bytes message_in(const Arguments& arguments);
/// Up to the first control character.
std::string leading_text(ByteView bytes);

} // namespace rdmalab::lessons
