// Everything that the host side of an application needs.
#pragma once

#include <troupe/actor.hpp>
#include <troupe/backends/compile.hpp>
#include <troupe/backends/devices.hpp>
#include <troupe/core/log.hpp>
#include <troupe/core/runtime.hpp>
#include <troupe/core/version.hpp>
