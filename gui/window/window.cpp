#include "core/base/errors.hpp"
#include "core/base/files.hpp"
#include "core/base/notices.hpp"
#include "core/base/user_folders.hpp"
#include "gui/export/exporting.hpp"
#include "gui/panels/presenter.hpp"
#include "gui/session/preferences.hpp"
#include "gui/window/folder_watch.hpp"
#include "gui/window/interruption.hpp"
#include "gui/window/screen.hpp"
#include "gui/window/toolkit.hpp"

#include <GLFW/glfw3.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_opengl3.h>
#include <stb_image_write.h>

#include <cmath>
#include <cstdlib>
#include <utility>

namespace rdmalab::gui {
namespace {

constexpr Size screenshot_size{1280, 720};
constexpr int longest_side = 8192;
/// Scrolling, focus and the effects of a click each show a frame late.
constexpr int frames_to_settle = 4;

bool is_set(const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr && *value != '\0';
}

std::string glfw_error() {
    const char* description = nullptr;
    glfwGetError(&description);
    return description != nullptr ? description : "no reason given";
}

std::optional<Key> named_key(int key, int scancode, int modifiers) {
    // With Alt too it is AltGr, which types a character.
    if ((modifiers & (GLFW_MOD_CONTROL | GLFW_MOD_ALT)) == GLFW_MOD_CONTROL) {
        const char* name = glfwGetKeyName(key, scancode);
        const char printed = name != nullptr ? *name : '\0';
        if (printed == '+' || printed == '=' || printed == '-') {
            return printed == '-' ? Key::ControlMinus : Key::ControlPlus;
        }
        if (printed >= 'a' && printed <= 'z') {
            return control(printed);
        }
    }
    switch (key) {
    case GLFW_KEY_LEFT: return Key::Left;
    case GLFW_KEY_RIGHT: return Key::Right;
    case GLFW_KEY_UP: return Key::Up;
    case GLFW_KEY_DOWN: return Key::Down;
    case GLFW_KEY_HOME: return Key::Home;
    case GLFW_KEY_END: return Key::End;
    case GLFW_KEY_PAGE_UP: return Key::PageUp;
    case GLFW_KEY_PAGE_DOWN: return Key::PageDown;
    case GLFW_KEY_ENTER:
    case GLFW_KEY_KP_ENTER: return Key::Enter;
    case GLFW_KEY_ESCAPE: return Key::Escape;
    case GLFW_KEY_TAB: return (modifiers & GLFW_MOD_SHIFT) != 0 ? Key::BackTab : Key::Tab;
    case GLFW_KEY_BACKSPACE: return Key::Backspace;
    case GLFW_KEY_DELETE: return Key::Delete;
    case GLFW_KEY_F5: return Key::F5;
    case GLFW_KEY_F6: return Key::F6;
    case GLFW_KEY_MENU:
    case GLFW_KEY_F10: return Key::F10;
    case GLFW_KEY_F1: return Key{'?'};
    default: return std::nullopt;
    }
}

class Glfw {
public:
    Glfw() {
        if (glfwInit() != GLFW_TRUE) {
            throw MissingFacility(fmt::format("the GUI cannot open the display ({}). Use 'rdmalab "
                                              "lesson run' in the terminal, or "
                                              "take a screenshot under xvfb-run",
                                              glfw_error()));
        }
    }
    Glfw(const Glfw&) = delete;
    Glfw& operator=(const Glfw&) = delete;
    ~Glfw() { glfwTerminate(); }
};

Size most_of_the_screen() {
    Size room{};
    if (GLFWmonitor* monitor = glfwGetPrimaryMonitor()) {
        glfwGetMonitorWorkarea(monitor, nullptr, nullptr, &room.width, &room.height);
    }
    const auto share = [](int whole, int usual, int least) {
        return std::max({whole * 7 / 8, std::min(whole, usual), least});
    };
    return {
        share(std::min(room.width, 2 * room.height), screenshot_size.width, smallest_size.width),
        share(room.height, screenshot_size.height, smallest_size.height)};
}

Rect rect_of(int x, int y, Size size) {
    return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(size.width),
            static_cast<float>(size.height)};
}

/// The one that has the middle of the window. Null if there is none at all.
GLFWmonitor* monitor_under(Rect window) {
    int count = 0;
    GLFWmonitor** all = glfwGetMonitors(&count);
    for (GLFWmonitor* monitor : std::span(all, count)) {
        int x = 0;
        int y = 0;
        glfwGetMonitorPos(monitor, &x, &y);
        const GLFWvidmode* mode = glfwGetVideoMode(monitor);
        if (mode != nullptr &&
            rect_of(x, y, {mode->width, mode->height}).contains(window.centre())) {
            return monitor;
        }
    }
    return glfwGetPrimaryMonitor();
}

class Window {
public:
    Window(Screen& screen, std::optional<Size> wanted, bool visible) : screen_(&screen) {
        const Size size = wanted ? *wanted : most_of_the_screen();
        glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
        glfwWindowHint(GLFW_VISIBLE, visible ? GLFW_TRUE : GLFW_FALSE);
        // A lecture stays on the projector while another window has the keyboard.
        glfwWindowHint(GLFW_AUTO_ICONIFY, GLFW_FALSE);
        // By these the desktop finds rdmalab.desktop, and so the window's name and icon.
        glfwWindowHintString(GLFW_X11_CLASS_NAME, "rdmalab");
        glfwWindowHintString(GLFW_X11_INSTANCE_NAME, "rdmalab");
#ifdef GLFW_WAYLAND_APP_ID
        glfwWindowHintString(GLFW_WAYLAND_APP_ID, "rdmalab");
#endif
        window_ = glfwCreateWindow(size.width, size.height, "rdmalab", nullptr, nullptr);
        if (window_ == nullptr) {
            throw MissingFacility(fmt::format(
                "the GUI needs OpenGL 3 ({}). Installing libgl1-mesa-dri gives it in software",
                glfw_error()));
        }
        glfwSetWindowSizeLimits(window_, smallest_size.width, smallest_size.height, GLFW_DONT_CARE,
                                GLFW_DONT_CARE);
        glfwMakeContextCurrent(window_);
        glfwSwapInterval(1);
        listen();
        ImGui_ImplOpenGL3_Init("#version 130");
        screen.prepare(size);
        ImGui_ImplOpenGL3_NewFrame();
    }
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;
    ~Window() {
        ImGui_ImplOpenGL3_Shutdown();
        ImGui_ImplGlfw_Shutdown();
        glfwDestroyWindow(window_);
    }

    /// Draws only after input, or while something moves. Otherwise it sleeps, with no timeout.
    void show(Session& session, std::optional<Preferences>& preferences) {
        constexpr double seconds_a_frame = 1.0 / 60;
        constexpr double seconds_a_slow_frame = 0.1;
        const std::jthread watcher = Interruption::watch(glfwPostEmptyEvent);
        std::optional<FolderWatch> saves;
        if (const auto folder = session.lesson_folder()) {
            saves.emplace(*folder, glfwPostEmptyEvent);
        }
        double then = glfwGetTime();
        while (!session.is_closed() && !Interruption::happened()) {
            if (glfwWindowShouldClose(window_) == GLFW_TRUE) {
                glfwSetWindowShouldClose(window_, GLFW_FALSE);
                session.close();
                frames_due_ = frames_to_settle;
            }
            fill_monitor(session.arrangement().presenting);
            if (frames_due_ == 0) {
                session.keep_unsaved_work();
            }
            const bool playing = session.playing();
            if (frames_due_ > 0 || playing) {
                glfwWaitEventsTimeout(std::max(then + seconds_a_frame - glfwGetTime(), 1e-4));
            } else if (session.progress()) {
                glfwWaitEventsTimeout(seconds_a_slow_frame);
            } else {
                glfwWaitEvents();
                then = glfwGetTime() - seconds_a_frame;
            }
            if (saves && saves->take_change()) {
                session.reload();
                frames_due_ = frames_to_settle;
            }
            const double now = glfwGetTime();
            const double seconds = now - std::exchange(then, now);
            if (frames_due_ == 0 && !playing && !session.progress()) {
                continue;
            }
            const bool was_running = session.progress().has_value();
            draw(seconds);
            if (session.arrangement().exporting.wants_screen) {
                save_screen(session, photograph());
                frames_due_ = frames_to_settle;
            }
            glfwSwapBuffers(window_);
            if (preferences) {
                preferences->keep(session.arrangement());
            }
            const bool came_to_rest =
                (playing && !session.playing()) || (was_running && !session.progress());
            frames_due_ = came_to_rest ? frames_to_settle : std::max(frames_due_ - 1, 0);
        }
    }

    /// As a PNG.
    std::string photograph() {
        for (int frame = 0; frame < frames_to_settle; ++frame) {
            draw(0, false);
        }
        const Size size = pixels();
        const int stride = size.width * 3;
        std::vector<unsigned char> picture(static_cast<std::size_t>(stride) * size.height);
        glPixelStorei(GL_PACK_ALIGNMENT, 1);
        glReadPixels(0, 0, size.width, size.height, GL_RGB, GL_UNSIGNED_BYTE, picture.data());
        std::string png;
        const auto write = [](void* all, void* bytes, int count) {
            static_cast<std::string*>(all)->append(static_cast<const char*>(bytes), count);
        };
        // GL has the bottom row first.
        stbi_write_png_to_func(write, &png, size.width, size.height, 3,
                               &picture[picture.size() - stride], -stride);
        return png;
    }

private:
    struct Placement {
        int x = 0;
        int y = 0;
        Size size{};
    };

    struct Release {
        int key;
        int scancode;
        int modifiers;
    };

    static Window& stirred(GLFWwindow* window) {
        auto& self = *static_cast<Window*>(glfwGetWindowUserPointer(window));
        self.frames_due_ = frames_to_settle;
        return self;
    }

    void listen() {
        glfwSetWindowUserPointer(window_, this);
        // Dear ImGui passes input on to the callbacks that were there before its own.
        glfwSetCursorPosCallback(window_, [](GLFWwindow* w, double, double) { stirred(w); });
        glfwSetCursorEnterCallback(window_, [](GLFWwindow* w, int) { stirred(w); });
        glfwSetMouseButtonCallback(window_, [](GLFWwindow* w, int, int, int) { stirred(w); });
        glfwSetScrollCallback(window_, [](GLFWwindow* w, double, double) { stirred(w); });
        glfwSetWindowFocusCallback(window_, [](GLFWwindow* w, int) { stirred(w); });
        glfwSetWindowRefreshCallback(window_, [](GLFWwindow* w) { stirred(w); });
        glfwSetFramebufferSizeCallback(window_, [](GLFWwindow* w, int, int) { stirred(w); });
        glfwSetWindowContentScaleCallback(window_, [](GLFWwindow* w, float, float) { stirred(w); });
        glfwSetCharCallback(window_, [](GLFWwindow* w, unsigned character) {
            const bool capital = character >= 'A' && character <= 'Z';
            stirred(w).keys_.push_back(Key{capital ? character - 'A' + 'a' : character});
        });
        ImGui_ImplGlfw_InitForOpenGL(window_, true);
        // Dear ImGui 1.86 misses a key that goes down and up between two frames.
        glfwSetKeyCallback(window_,
                           [](GLFWwindow* w, int key, int scancode, int action, int modifiers) {
                               Window& self = stirred(w);
                               if (action == GLFW_RELEASE) {
                                   self.releases_.push_back({key, scancode, modifiers});
                                   return;
                               }
                               // Tab is for our own focus.
                               if (key != GLFW_KEY_TAB) {
                                   ImGui_ImplGlfw_KeyCallback(w, key, scancode, action, modifiers);
                               }
                               if (const auto named = named_key(key, scancode, modifiers)) {
                                   self.keys_.push_back(*named);
                               }
                           });
    }

    Size pixels() const {
        Size size;
        glfwGetFramebufferSize(window_, &size.width, &size.height);
        return size;
    }

    void fill_monitor(bool wanted) {
        if (wanted == windowed_.has_value()) {
            return;
        }
        frames_due_ = frames_to_settle;
        if (const auto was = std::exchange(windowed_, std::nullopt)) {
            glfwSetWindowMonitor(window_, nullptr, was->x, was->y, was->size.width,
                                 was->size.height, GLFW_DONT_CARE);
            return;
        }
        auto& [x, y, size] = windowed_.emplace(Placement{});
        glfwGetWindowPos(window_, &x, &y);
        glfwGetWindowSize(window_, &size.width, &size.height);
        GLFWmonitor* monitor = monitor_under(rect_of(x, y, size));
        if (const GLFWvidmode* mode = monitor != nullptr ? glfwGetVideoMode(monitor) : nullptr) {
            glfwSetWindowMonitor(window_, monitor, 0, 0, mode->width, mode->height, GLFW_DONT_CARE);
        }
    }

    /// Wayland counts the window and the pointer in larger units than pixels; we count in pixels.
    void take_input() {
        ImGui_ImplGlfw_NewFrame();
        ImGuiIO& input = ImGui::GetIO();
        const ImVec2 ratio = std::exchange(input.DisplayFramebufferScale, {1, 1});
        input.DisplaySize = {std::round(input.DisplaySize.x * ratio.x),
                             std::round(input.DisplaySize.y * ratio.y)};
        if (ratio.x != 1) {
            double x = 0;
            double y = 0;
            glfwGetCursorPos(window_, &x, &y);
            toolkit::move_mouse({static_cast<float>(x) * ratio.x, static_cast<float>(y) * ratio.y});
        }
    }

    /// Without input it is a screenshot, which does not depend on the monitor either.
    void draw(double seconds, bool with_input = true) {
        float density = 1;
        if (with_input) {
            glfwGetWindowContentScale(window_, &density, nullptr);
        }
        do {
            if (screen_->prepare(pixels(), std::max(density, 1.0F))) {
                toolkit::upload_atlas();
            }
            ImGui_ImplOpenGL3_NewFrame();
            if (with_input) {
                take_input();
            }
            screen_->draw(std::exchange(seconds, 0), std::exchange(keys_, {}));
        } while (screen_->incomplete());
        for (const auto& [key, scancode, modifiers] : std::exchange(releases_, {})) {
            ImGui_ImplGlfw_KeyCallback(window_, key, scancode, GLFW_RELEASE, modifiers);
        }
        ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
    }

    Glfw glfw_;
    Screen* screen_;
    GLFWwindow* window_ = nullptr;
    /// Where it was, while it fills a monitor.
    std::optional<Placement> windowed_;
    std::vector<Key> keys_;
    std::vector<Release> releases_;
    int frames_due_ = frames_to_settle;
};

void check(const Options& options) {
    const Size size = options.size.value_or(screenshot_size);
    if (size.width < smallest_size.width || size.height < smallest_size.height ||
        std::max(size.width, size.height) > longest_side) {
        throw InputError("--window-size",
                         fmt::format("{}x{} is not between {}x{} and {}x{}", size.width,
                                     size.height, smallest_size.width, smallest_size.height,
                                     longest_side, longest_side));
    }
}

} // namespace

bool has_display() {
    return is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
}

void run(const Options& options) {
    check(options);
    const Interruption interruption;
    std::atomic<bool> interrupted = false;
    const std::jthread watcher = Interruption::watch([&] { interrupted = true; });
    Session session(options, Programs::own(), &interrupted);
    Screen screen(session);
    std::optional<Preferences> preferences;
    if (const auto folder = user_folder(UserFolder::Config); folder && !options.screenshot) {
        preferences.emplace(*folder / "preferences.json", options, session.arrangement());
    }
    // Which views there are depends on the run.
    while ((options.screenshot || options.view) && !session.wait_for_run(100ms)) {
        if (Interruption::happened()) {
            return;
        }
    }
    if (options.view) {
        show_view_named(*options.view, session);
    }
    if (!options.screenshot) {
        Window(screen, options.size, true).show(session, preferences);
        if (const auto copy = session.keep_unsaved_work()) {
            give_notice(fmt::format(
                "the unsaved work is kept in {}; the next workbench offers to recover it",
                copy->string()));
        }
        return;
    }
    Window window(screen, options.size.value_or(screenshot_size), false);
    OutputFile file(*options.screenshot);
    file.stream() << window.photograph();
    file.commit();
}

} // namespace rdmalab::gui
