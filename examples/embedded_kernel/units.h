#pragma once

#define FREEZING_FAHRENHEIT 32
