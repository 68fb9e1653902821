//! Scenarios on a simulated device, with exact times. They are part of the library's own test build
//! only to give the profiler the device's clock; all else goes through the public interface.

#[allow(dead_code, unused_imports)]
mod device;
mod device_rules;
