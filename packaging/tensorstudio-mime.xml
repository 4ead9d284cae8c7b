<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tensorstudio-project">
    <comment>Tensor Studio project</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.tsproj"/>
  </mime-type>
  <mime-type type="application/x-nifti">
    <comment>NIfTI scan</comment>
    <glob pattern="*.nii"/>
    <glob pattern="*.nii.gz"/>
  </mime-type>
  <mime-type type="application/x-nrrd">
    <comment>NRRD scan</comment>
    <glob pattern="*.nrrd"/>
    <glob pattern="*.nhdr"/>
  </mime-type>
</mime-info>
