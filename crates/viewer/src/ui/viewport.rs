//! The picture, the split across it, and the mouse and keys that move its camera.

use std::sync::Arc;

use eframe::egui::{
    Align2, Color32, ColorImage, Context, CursorIcon, FontId, Key, PointerButton, Rect, Response, Role,
    Sense, Stroke, TextureHandle, TextureOptions, Ui, Vec2, WidgetInfo, pos2, vec2,
};
use meshkiln::Settling;
use meshkiln::glam::{DVec2, DVec3, UVec2};

use super::{ACCENT, WHOLE};
use crate::Failure;
use crate::jobs::Model;
use crate::picture::{Camera, Easel, Order, Subject};

const RADIANS_A_POINT: f64 = 0.007;
const ZOOM_A_POINT: f64 = 0.003;
/// In sizes of the model each second, and how many times that with shift.
const FLYING_SPEED: f64 = 0.25;
const HURRY: f64 = 4.0;
const GRIP: f32 = 9.0;

pub struct Viewport {
    pub flies: bool,
    /// For the open model and for what synthesis makes; each has been aimed or not.
    cameras: [(Camera, bool); 2],
    active: usize,
    is_to_frame: bool,
    /// The share of the width that shows the source.
    split: f32,
    size: UVec2,
    easel: Easel,
    pictures: [Option<(Arc<ColorImage>, TextureHandle)>; 2],
    settling: Settling,
    device: String,
    is_traced: bool,
}

fn wide(vector: Vec2) -> DVec2 {
    DVec2::new(vector.x.into(), vector.y.into())
}

impl Viewport {
    pub fn new(window: Context, threads: usize) -> Self {
        Self {
            flies: false,
            cameras: Default::default(),
            active: 0,
            is_to_frame: false,
            split: 0.5,
            size: UVec2::ONE,
            easel: Easel::new(window, threads),
            pictures: [None, None],
            settling: Settling::default(),
            device: String::new(),
            is_traced: false,
        }
    }

    pub fn camera(&self) -> &Camera {
        &self.cameras[self.active].0
    }

    pub fn camera_mut(&mut self) -> &mut Camera {
        &mut self.cameras[self.active].0
    }

    /// Has the next model framed from its best side.
    pub fn forget_camera(&mut self, of_synthesis: bool) {
        self.cameras[usize::from(of_synthesis)].1 = false;
    }

    /// Has the model framed from where the camera looks.
    pub fn frame(&mut self) {
        self.is_to_frame = true;
    }

    /// In pixels.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    pub fn is_finished(&self) -> bool {
        self.easel.is_finished()
    }

    pub fn pictures(&self) -> [Option<&ColorImage>; 2] {
        self.pictures.each_ref().map(|shown| shown.as_ref().map(|(picture, _)| &**picture))
    }

    pub fn help(&self) -> &'static str {
        match self.flies {
            true => "Drag to look around. W A S D fly, Q E sink and rise, shift hurries. F frames.",
            false => "Drag to orbit, with shift or the right button to pan. Scroll to zoom. F frames.",
        }
    }

    pub fn status(&self) -> String {
        let Settling { samples, settled } = self.settling;
        match (self.is_traced, settled >= 1.0) {
            (false, _) => self.device.clone(),
            (true, true) => format!("Settled after {samples} samples on {}", self.device),
            (true, false) => {
                format!("Sample {samples}, {:.0}% settled on {}", (100.0 * settled).floor(), self.device)
            }
        }
    }

    /// Shows `subjects` in `rect`. `model` is what the camera frames. Returns what kept a picture from being drawn.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        mut subjects: [Option<Subject>; 2],
        (model, is_synthesis): (Option<&Model>, bool),
    ) -> Option<Failure> {
        self.active = usize::from(is_synthesis);
        let has_both = subjects.iter().all(Option::is_some);
        if let Some(model) = model {
            let most = ui.input(|input| input.max_texture_side) as f32;
            let pixels =
                (rect.size() * ui.pixels_per_point()).round().clamp(Vec2::splat(1.0), Vec2::splat(most));
            self.size = wide(pixels).as_uvec2();
            let response = ui.interact(rect, ui.scope_id().with("picture"), Sense::drag());
            response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Picture"));
            self.steer(ui, &response);
            self.aim(model);
        }
        let split = if has_both { self.split } else { f32::from(subjects[0].is_some()) };
        subjects[0].take_if(|_| split == 0.0);
        subjects[1].take_if(|_| split == 1.0);
        let (is_shown, failure) = (subjects.each_ref().map(Option::is_some), self.take_news(ui));
        self.is_traced = subjects.iter().any(|subject| matches!(subject, Some(Subject::Traced(..))));
        self.easel.order(Order { subjects, view: self.camera().view(), size: self.size });

        let halves = <[Rect; 2]>::from(rect.split_left_right_at_fraction(split));
        for ((slot, half), is_shown) in self.pictures.iter_mut().zip(halves).zip(is_shown) {
            slot.take_if(|_| !is_shown);
            if let Some((_, texture)) = slot {
                ui.painter_at(half).image(texture.id(), rect, WHOLE, Color32::WHITE);
            }
        }
        if has_both {
            self.slider(ui, rect);
        }
        failure
    }

    fn take_news(&mut self, ui: &Ui) -> Option<Failure> {
        let (mut failure, mut latest) = (None, [None, None]);
        while let Some(drawn) = self.easel.news() {
            (self.settling, self.device, failure) = (drawn.settling, drawn.device, drawn.failure.or(failure));
            latest.iter_mut().zip(drawn.pictures).for_each(|(latest, new)| *latest = new.or(latest.take()));
        }
        for (slot, picture) in self.pictures.iter_mut().zip(latest) {
            let load = |picture: Arc<ColorImage>| {
                (picture.clone(), ui.load_texture("view", picture, TextureOptions::LINEAR))
            };
            *slot = picture.map(Arc::new).map(load).or(slot.take());
        }
        failure
    }

    fn aim(&mut self, model: &Model) {
        let (camera, is_aimed) = &mut self.cameras[self.active];
        if std::mem::take(&mut self.is_to_frame) || !*is_aimed {
            let direction = if *is_aimed { camera.direction() } else { model.direction };
            camera.frame(&model.hull, direction, f64::from(self.size.x) / f64::from(self.size.y));
            *is_aimed = true;
        }
    }

    fn steer(&mut self, ui: &Ui, response: &Response) {
        let (flies, is_typing) = (self.flies, ui.egui_wants_keyboard_input());
        let (shift, scroll, pinch, seconds) = ui.input(|input| {
            (input.modifiers.shift, input.smooth_scroll_delta.y, input.zoom_delta(), input.stable_dt)
        });
        let (camera, drag) = (self.camera_mut(), wide(response.drag_delta()));
        if drag != DVec2::ZERO {
            match (response.dragged_by(PointerButton::Primary), flies) {
                (true, true) => camera.look(drag * RADIANS_A_POINT / 2.0),
                (true, false) if !shift => camera.orbit(drag * RADIANS_A_POINT),
                _ => camera.pan(drag / f64::from(response.rect.height())),
            }
        }
        let zoom = f64::from(scroll) * ZOOM_A_POINT + f64::from(pinch).ln();
        if response.contains_pointer() && zoom != 0.0 {
            if flies { camera.fly(DVec3::NEG_Z * zoom / 2.0) } else { camera.zoom(zoom.exp()) }
        }
        if is_typing {
            return;
        }
        let axis = |keys: [Key; 2]| {
            ui.input(|input| f64::from(input.key_down(keys[1])) - f64::from(input.key_down(keys[0])))
        };
        let way = DVec3::from([[Key::A, Key::D], [Key::Q, Key::E], [Key::W, Key::S]].map(axis));
        if flies && way != DVec3::ZERO {
            camera.fly(way * FLYING_SPEED * f64::from(seconds.min(0.1)) * if shift { HURRY } else { 1.0 });
            ui.request_repaint();
        }
        self.is_to_frame |= ui.input(|input| input.key_pressed(Key::F));
    }

    fn slider(&mut self, ui: &Ui, rect: Rect) {
        let x = rect.left() + self.split * rect.width();
        // At either end the grip stays inside, where the panel's own edge does not take the pointer.
        let middle = pos2(
            x.clamp(rect.left() + 2.0 * GRIP, (rect.right() - 2.0 * GRIP).max(rect.left() + 2.0 * GRIP)),
            rect.center().y,
        );
        let grip = Rect::from_center_size(middle, vec2(2.0 * GRIP, rect.height()));
        let response = ui
            .interact(grip, ui.scope_id().with("split"), Sense::drag())
            .on_hover_cursor(CursorIcon::ResizeHorizontal);
        response.widget_info(|| WidgetInfo::slider(true, self.split.into(), "Split"));
        if let Some(pointer) = response.interact_pointer_pos() {
            self.split = ((pointer.x - rect.left()) / rect.width()).clamp(0.0, 1.0);
            ui.request_repaint();
        }
        let painter = ui.painter_at(rect);
        painter.vline(x, rect.y_range(), Stroke::new(1.5, Color32::WHITE));
        painter.circle(middle, GRIP, ACCENT, Stroke::new(1.5, Color32::WHITE));
        for (text, align, side) in [("Before", Align2::RIGHT_TOP, -1.0), ("After", Align2::LEFT_TOP, 1.0)] {
            let words = painter.layout_no_wrap(text.to_owned(), FontId::proportional(13.0), Color32::WHITE);
            let place = align.anchor_size(pos2(x + side * 14.0, rect.top() + 12.0), words.size());
            painter.rect_filled(place.expand2(vec2(6.0, 3.0)), 3, Color32::from_black_alpha(140));
            painter.galley(place.min, words, Color32::WHITE);
        }
    }
}
