#include "objects.hpp"

#include "chain/hooks.hpp"
#include "tracking/registry.hpp"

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

void track_objects(Hooks& hooks) {
  hooks.add<clCreateBuffer>(Creation<clCreateBuffer>::noted);
  hooks.add<clCreateBufferWithProperties>(Creation<clCreateBufferWithProperties>::noted);
  hooks.add<clCreateSubBuffer>(Creation<clCreateSubBuffer>::noted);
  hooks.add<clCreateImage>(Creation<clCreateImage>::noted);
  hooks.add<clCreateImage2D>(Creation<clCreateImage2D>::noted);
  hooks.add<clCreateImage3D>(Creation<clCreateImage3D>::noted);
  hooks.add<clCreateImageWithProperties>(Creation<clCreateImageWithProperties>::noted);
  hooks.add<clRetainMemObject>(HeldObjects<cl_mem>::retain<clRetainMemObject>);
  hooks.add<clReleaseMemObject>(HeldObjects<cl_mem>::release<clReleaseMemObject>);

  hooks.add<clCreateSampler>(Creation<clCreateSampler>::noted);
  hooks.add<clCreateSamplerWithProperties>(Creation<clCreateSamplerWithProperties>::noted);
  hooks.add<clRetainSampler>(HeldObjects<cl_sampler>::retain<clRetainSampler>);
  hooks.add<clReleaseSampler>(HeldObjects<cl_sampler>::release<clReleaseSampler>);
}

}  // namespace interposer
