#pragma once

// Starts y += a * x on the GPU. Both arrays have to be memory that the GPU can reach.
void launch_saxpy(float a, const float *x, float *y, unsigned count);
