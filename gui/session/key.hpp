#pragma once

namespace rdmalab::gui {

/// A character in lower case, a `control` code, or one of these, which are private to Unicode.
enum class Key : char32_t {
    Left = 0xe000,
    Right,
    Up,
    Down,
    Home,
    End,
    PageUp,
    PageDown,
    Enter,
    Escape,
    Tab,
    BackTab,
    Backspace,
    Delete,
    F5,
    F6,
    F10,
    ControlPlus,
    ControlMinus,
};

/// Ctrl with a letter, as in ASCII.
constexpr Key control(char letter) {
    return Key{static_cast<char32_t>(letter - 'a' + 1)};
}

constexpr bool is_character(Key key) {
    return key >= Key{' '} && (key < Key::Left || key > Key::ControlMinus);
}

} // namespace rdmalab::gui
