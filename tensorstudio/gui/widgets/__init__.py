"""What every part of the window is built from: the theme, actions, layouts, dialogs and notices."""
