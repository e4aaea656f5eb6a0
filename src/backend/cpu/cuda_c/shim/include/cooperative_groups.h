#pragma once
__warmstart_use "groups.cuh"
