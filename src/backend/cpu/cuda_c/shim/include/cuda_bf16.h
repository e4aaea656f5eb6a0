#pragma once
__warmstart_use "bfloat16.cuh"
