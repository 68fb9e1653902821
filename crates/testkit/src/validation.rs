//! Settings for the validation layer in another process.

use std::path::Path;

/// Gives a program that runs in `folder` synchronization validation, for shaders' accesses and across
/// submits too. Complaints of these `kinds` go to the file `log`, or to `"stdout"`.
pub fn write_validation_settings(folder: &Path, kinds: &str, log: &str) {
    // Newer layers have other names for the first setting: the filter hides their remark.
    let settings = format!(
        "\
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
khronos_validation.syncval_shader_accesses_heuristic = true
khronos_validation.message_id_filter = VALIDATION-SETTINGS
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.report_flags = {kinds}
khronos_validation.log_filename = {log}
"
    );
    std::fs::write(folder.join("vk_layer_settings.txt"), settings).unwrap();
}
