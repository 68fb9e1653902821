//! The rules that the device enforces, and the calls that it counts.

/// A way to break Vulkan's rules, or the profiler's promise never to wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    WriteWithoutReset,
    OverlappingMultiviewQueries,
    ReadBeforeReset,
    /// The copy would wait for ever.
    CopyOfUnwritten,
    ResetInFlight,
    DestroyInFlight,
    InsideRenderPass,
    /// A statistics query is nested in another, crosses the edge of a render pass or of its buffer,
    /// or is active around a secondary.
    QueryScope,
    /// Or by a protected buffer.
    UnsupportedByFamily,
    Wait,
    NotEnabled,
    PoolTooLarge,
    NotRecording,
    UnpairedLabel,
    /// Valid Vulkan that this driver does not survive.
    DriverCrash,
    CallAfterDestroy,
    Leak,
    /// A dead handle, a range outside its pool, a short buffer and the like.
    BadArgument,
}

/// The kinds of Vulkan call that are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    GetProcAddr,
    GetProperties,
    CreateQueryPool,
    DestroyQueryPool,
    CmdResetQueryPool,
    ResetQueryPool,
    CmdWriteTimestamp,
    CmdBeginQuery,
    CmdEndQuery,
    GetQueryPoolResults,
    CreateEvent,
    DestroyEvent,
    CmdSetEvent,
    GetEventStatus,
    ResetEvent,
    CmdPipelineBarrier,
    CmdBeginLabel,
    CmdEndLabel,
    SetObjectName,
    GetCalibratedTimestamps,
    CreatePipelines,
    CmdDraw,
    /// Any command with no kind of its own.
    CmdOther,
    /// For any object with no kind of its own.
    DestroyObject,
    Other,
    Wait,
}

impl Call {
    pub fn records_a_command(self) -> bool {
        format!("{self:?}").starts_with("Cmd")
    }
}
