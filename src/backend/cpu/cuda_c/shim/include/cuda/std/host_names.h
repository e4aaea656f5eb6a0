/* The parts of libcu++ that only repeat the standard library are taken from the host's. */
#pragma once

namespace std {
}
namespace cuda::std {
using namespace ::std;
}
