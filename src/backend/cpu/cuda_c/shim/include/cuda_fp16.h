#pragma once
__warmstart_use "half.cuh"
