#include "objects.hpp"

#include "common/hooks.hpp"
#include "common/registry.hpp"

namespace interposer {
namespace {

struct Held {};

template <class Object>
using HeldObjects = Registry<Object, Held>;

template <auto Create>
struct Creation;

template <class Object, class... Parameters, Object (*Create)(Parameters...)>
struct Creation<Create> {
  static Object noted(Parameters... arguments) {
    const Object object = Create(arguments...);
    if (object) HeldObjects<Object>::instance().add(object, std::make_shared<Held>());
    return object;
  }
};

template <class Object>
Object held(const KernelArgument& argument) {
  const Object object = argument.as<Object>();
  return object && HeldObjects<Object>::instance().find(object) ? object : nullptr;
}

}  // namespace

cl_mem memory_of(const KernelArgument& argument) { return held<cl_mem>(argument); }
cl_sampler sampler_of(const KernelArgument& argument) { return held<cl_sampler>(argument); }

TUNESMITH_HOOK(clCreateBuffer, 5, Creation<clCreateBuffer>::noted)
TUNESMITH_HOOK(clCreateBufferWithProperties, 6, Creation<clCreateBufferWithProperties>::noted)
TUNESMITH_HOOK(clCreateSubBuffer, 5, Creation<clCreateSubBuffer>::noted)
TUNESMITH_HOOK(clCreateImage, 6, Creation<clCreateImage>::noted)
TUNESMITH_HOOK(clCreateImage2D, 8, Creation<clCreateImage2D>::noted)
TUNESMITH_HOOK(clCreateImage3D, 10, Creation<clCreateImage3D>::noted)
TUNESMITH_HOOK(clCreateImageWithProperties, 7, Creation<clCreateImageWithProperties>::noted)
TUNESMITH_HOOK(clRetainMemObject, 1, HeldObjects<cl_mem>::retain<clRetainMemObject>)
TUNESMITH_HOOK(clReleaseMemObject, 1, HeldObjects<cl_mem>::release<clReleaseMemObject>)

TUNESMITH_HOOK(clCreateSampler, 5, Creation<clCreateSampler>::noted)
TUNESMITH_HOOK(clCreateSamplerWithProperties, 3, Creation<clCreateSamplerWithProperties>::noted)
TUNESMITH_HOOK(clRetainSampler, 1, HeldObjects<cl_sampler>::retain<clRetainSampler>)
TUNESMITH_HOOK(clReleaseSampler, 1, HeldObjects<cl_sampler>::release<clReleaseSampler>)

}  // namespace interposer
